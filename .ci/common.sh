# What .ci/run and .ci/packaging share. They set $work, the folder for everything that they make.

# Takes Debian packages, which needs root if any is missing, and puts the tools on the PATH.
prepare() {
  if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
  fi
  python3 -m venv "$work/tools"
  "$work/tools/bin/pip" install -q -r .ci/requirements.txt
  export PATH=$work/tools/bin:$PATH CMAKE_GENERATOR=Ninja CTEST_OUTPUT_ON_FAILURE=1
  export CTEST_NO_TESTS_ACTION=error
  : >"$work/results"
}

# Runs functions in turn, whether they fail or not. Each one's output is printed whole when it ends,
# so that two lanes of them can run side by side.
lane() {
  local step started
  for step in "$@"; do
    started=$SECONDS
    set +e
    (set -e; "$step") >"$work/$step.log" 2>&1
    [[ $? == 0 ]] && outcome=passed || outcome=FAILED
    set -e
    printf '%-24s %s in %d s\n' "$step" "$outcome" $((SECONDS - started)) |
      tee -a "$work/results" "$work/$step.log" >/dev/null
    flock "$work/results" sed "1i\\\\n======== $step" "$work/$step.log"
  done
}

conclude() {
  printf '\n======== after %d s\n' $SECONDS
  cat "$work/results"
  ! grep -q FAILED "$work/results"
}

# build NAME SOURCE [CMake arguments] configures and builds $work/NAME, with warnings as errors.
build() {
  cmake -S "$2" -B "$work/$1" --log-level=WARNING -Wno-unused-cli \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${@:3}"
  cmake --build "$work/$1" -- --quiet
}
