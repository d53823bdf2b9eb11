PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
EXAMPLE := data/runs/example/metrics.csv

.PHONY: run test lint browser programs umap

run: .venv/.app | $(EXAMPLE)
	$(BIN)/streamlit run streamlit_app.py

# Two processes share the cores, so idle threads should sleep and not spin. The hub's client
# overflows on a timeout of over 24 days, which is how some environments say "no limit".
test: .venv/.dev browser
	OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=16 HF_HUB_ETAG_TIMEOUT=600 \
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The system's Chromium, or else Playwright's own.
browser: .venv/.dev programs
	command -v chromium-headless-shell || command -v chromium || $(BIN)/playwright install chromium

# Chromium and LaTeX, where root can install them. Without LaTeX, one test skips.
programs:
	{ command -v chromium-headless-shell && command -v pdflatex; } || [ "$$(id -u)" != 0 ] \
	|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends \
		chromium-headless-shell fonts-liberation texlive-latex-recommended lmodern; }

# umap-learn compiles for a minute on first use, which a spare core can do during the installs.
umap: .venv/.app
	$(BIN)/python -c "import numpy, umap; \
	umap.UMAP(compatibility_layout=False, random_state=0).fit(numpy.random.rand(50, 3))"

$(EXAMPLE): | .venv/.app
	$(BIN)/flimboard sample eggs --out data/runs/synthetic-data/eggs
	$(BIN)/flimboard study data/runs/synthetic-data/eggs --out $(@D)

.venv/.app: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.app
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
