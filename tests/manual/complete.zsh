# Usage: complete.zsh FOLDER LINE. Prints LINE as an interactive zsh completes it.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -d ./dump
finish() { print -r -- \$BUFFER >line; exit }; zle -N finish; bindkey -e '^X' finish; print RE''ADY"
zpty -r shell ignored '*READY*'
zpty -w -n shell "$2"$'\t\C-x'
while zpty -r shell ignored; do :; done
cat line && rm line
