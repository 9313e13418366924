## Shell completion, alerts and a dashboard, and the sources of the Debian package and the wheel.
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = packaging/completion/tarn
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = packaging/completion/_tarn

monitoringdir = $(pkgdatadir)/monitoring
dist_monitoring_DATA = packaging/monitoring/alerts.yml packaging/monitoring/dashboard.json \
	packaging/monitoring/sidecar.yaml

EXTRA_DIST += debian packaging/wheel pyproject.toml python
