"""How many evaluations natevo needs, next to other optimisers: `python -m bench.evaluations`."""
