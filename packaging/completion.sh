# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion of spoor's command lines, for bash-completion. Options come from each command's --help.

# Asking must not load the module.
_spoor_list()
{
	[ ! -r /dev/spoor ] || "${words[0]}" list "$@" 2>/dev/null | cut -d ' ' -f 1
}

# _spoor_offer WORD...: complete the last item of a list with commas.
_spoor_offer()
{
	local item=${cur##*[,!]} IFS=$' \t\n'

	mapfile -t COMPREPLY < <(compgen -P "${cur%"$item"}" -W "$*" -- "$item" | sort -u)
	[[ $cur != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${cur%:*}:"}")
}

_spoor_events()
{
	local events

	events=$(_spoor_list)
	_spoor_offer "$events" "$(cut -d : -f 2 <<<"$events")"
}

_spoor_options()
{
	"${words[0]}" "$1" --help | grep -oE -- '--[a-z][a-z-]*'
}

_spoor()
{
	local cur prev words cword i command

	_init_completion -n : || return
	if ((cword == 1)); then
		_spoor_offer --help --version "$("${words[0]}" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
		return
	fi
	# These two take the options of record.
	command=${words[1]/#@(watch|top)/record}
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ $command == record && ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	case "$command $prev $cur" in
	*" -"*([^ ])) _spoor_offer "$(_spoor_options "${words[1]}")" "$(_spoor_options "$command")" ;;
	"record "@(-e|--event|--snapshot-on)" "*) _spoor_events ;;
	@(record|list)" "@(-s|--syscall|--syscalls)" "*) _spoor_offer "$(_spoor_list --syscalls)" ;;
	"record "@(-x|--context)" "*) _spoor_offer none "$(_spoor_list --contexts)" ;;
	"export --to "*) _spoor_offer perfetto lttng folded pprof ;;
	"export --what "*) _spoor_offer samples waits ;;
	"list "*) _spoor_events ;;
	"snapshot "*) _spoor_offer "$(pidof spoor)" ;;
	"mark "*) ;;
	*) _filedir ;;
	esac
}

complete -F _spoor spoor
