PYTHON ?= python3
BIN := .venv/bin
EXAMPLE := data/runs/example/metrics.csv

.PHONY: run test lint browser latex

run: .venv/.app | $(EXAMPLE)
	$(BIN)/streamlit run streamlit_app.py

# Two processes share the cores, so idle threads should sleep and not spin.
test: .venv/.dev browser latex
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The system's Chromium where there is one or root can install one, or else Playwright's own.
browser: .venv/.dev
	command -v chromium \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium

# For the test that the exhibits compile. Where it cannot be installed, that test skips.
latex:
	command -v pdflatex || [ "$$(id -u)" != 0 ] \
	|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends \
		texlive-latex-recommended lmodern; }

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
