# shellcheck shell=bash
# For the scripts that need a display of their own; they source this.

# start_display FOLDER WxH: starts an Xvfb, exports DISPLAY, and sets $xvfb for the caller to kill.
start_display() {
    mkfifo "$1/display"
    Xvfb -displayfd 3 -screen 0 "$2x24" -noreset 3>"$1/display" 2>/dev/null &
    # shellcheck disable=SC2034
    xvfb=$!
    DISPLAY=:$(head -n 1 "$1/display")
    export DISPLAY
}
