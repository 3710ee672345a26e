# shellcheck shell=bash
# Completion for rehull(1). It works with or without the bash-completion package.

# Offers the words of $1 that continue $2.
_rehull_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Where this offers nothing, bash completes a file name.
_rehull() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} verb
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
        _rehull_words 'run build inspect check ctl test replay new help --help --version' "$word"
        return
    fi

    # Bash splits --name=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $previous in
    --on-layout-change)
        _rehull_words 'drop migrate refuse' "$word"
        return
        ;;
    --rate | --ticks | --stop-at | --budget | --checkpoint-memory | --probation | --autosave | --threads)
        compopt +o default 2>/dev/null
        return
        ;;
    --socket | --save | --scene | --output | -o) return ;;
    esac

    verb=${COMP_WORDS[1]}
    if [[ $word == -* ]]; then
        local options='' settings='--on-layout-change --checked --budget --checkpoint-memory --probation --threads'
        case $verb in
        run)
            options="--rate --ticks --paused --no-watch --socket --save --autosave --scene --web
                     --no-supervisor $settings"
            ;;
        test) options="--determinism $settings" ;;
        replay) options='--stop-at --socket --web --checked --threads' ;;
        build) options='--output' ;;
        check) options='--on-layout-change --strict' ;;
        ctl) options='--socket' ;;
        esac
        _rehull_words "$options --json --help" "$word"
    elif [[ $verb == ctl && ($previous == ctl || $previous == --json ||
        ${COMP_WORDS[COMP_CWORD - 2]} == --socket) ]]; then
        _rehull_words 'plugins load unload rollback switch-off switch-on tick pause resume quit spawn get set remove
                       instantiate prefabs destroy count query hash save dump checkpoint checkpoints rewind recover
                       blame record loop restart status stats help expect in' "$word"
    fi
}

complete -o default -F _rehull rehull
