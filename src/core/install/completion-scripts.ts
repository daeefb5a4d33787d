/**
 * Each shell's script hands the words so far to `wayari completions --words`, a line each, so it never goes stale.
 * The answer is a candidate a line, then a tab and what it is. With none, the shell completes paths.
 */

export const COMPLETION_SCRIPTS = {
  // Bash 3.2, which macOS has, knows neither mapfile nor compopt.
  bash: `_wayari() {
  local IFS=$'\\n' line
  COMPREPLY=()
  while read -r line; do
    [ -z "$line" ] || COMPREPLY+=("\${line%%$'\\t'*}")
  done < <(wayari completions "--words=$(printf '%s\\n' "\${COMP_WORDS[@]:0:COMP_CWORD}")"$'\\n'"\${COMP_WORDS[COMP_CWORD]}" 2>/dev/null)
}
complete -o default -F _wayari wayari`,

  zsh: `#compdef wayari
_wayari() {
  local -a found
  found=(\${(f)"$(wayari completions "--words=\${(pj:\\n:)words[1,CURRENT-1]}"$'\\n'"$PREFIX" 2>/dev/null)"})
  found=(\${\${found//:/\\\\:}/$'\\t'/:})
  if (( $#found )); then _describe wayari found; else _files; fi
}
if [[ $funcstack[1] == _wayari ]]; then _wayari; else compdef _wayari wayari; fi`,

  fish: `function __wayari_complete
    set -l current (commandline --current-token --cut-at-cursor)
    set -l before (commandline --current-process --tokenize --cut-at-cursor | string collect)
    set -l found (wayari completions "--words=$before"\\n"$current" 2>/dev/null | string match --invert '')
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete --command wayari --no-files --arguments '(__wayari_complete)'`,
};
