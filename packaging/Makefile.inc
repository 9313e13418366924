## Shell completion, and the sources of the Debian package and the wheel.
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = packaging/completion/tarn
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = packaging/completion/_tarn

EXTRA_DIST += debian packaging/wheel pyproject.toml python
