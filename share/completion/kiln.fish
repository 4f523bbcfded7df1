# Completion of kiln in fish. Kiln itself knows the answers: see lua/kiln/cli/complete.lua.

function __kiln_complete
    set -l before (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l typed (commandline -ct)
    set -l last (string unescape -- "$typed")
    set -l kiln $before[1]
    set -e before[1]
    set -l answer ($kiln --complete $before "$last" 2>/dev/null)
    set -l kind (string split ' ' -- "$answer[1]")

    switch $kind[1]
        case words
            set -l option (string match -r -- '^--[^=]+=' "$last")
            printf '%s\n' "$option"$answer[2..-1]
        case folders
            # Fish offers files to a command that it does not know.
            complete -C "__kiln_unknown $typed" | string match -er '/$'
        case files
            set -l endings (string join '|' $kind[2..-1])
            test -n "$endings"; or set endings '.*'
            complete -C "__kiln_unknown $typed" | string match -er "(?:/|(?:^|\.)(?:$endings))\$"
    end
end

complete -c kiln -f -a '(__kiln_complete)'
