"""modcma's C++ loop with the xNES modules. It calls the objective, whose cost is subtracted."""

import numpy as np
from modcma import c_maes

from ..cases import Work
from ..timing import Step, Timing, best_time, objective_time, random_objective


def generation(work: Work) -> Timing:
    def start() -> Step:
        modules = c_maes.parameters.Modules()
        modules.matrix_adaptation = c_maes.options.MatrixAdaptationType.NATURAL_GRADIENT
        modules.ssa = c_maes.options.StepSizeAdaptation.XNES
        settings = c_maes.parameters.Settings(
            work.d, modules, sigma0=1.0, lambda0=work.popsize, x0=np.zeros(work.d), budget=10**9
        )
        peer, objective = c_maes.ModularCMAES(c_maes.Parameters(settings)), random_objective()
        return lambda: peer.step(objective)

    c_maes.utils.set_seed(1)
    return Timing(best_time(start) - work.popsize * objective_time())
