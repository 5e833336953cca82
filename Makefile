PYTHON ?= python3
BIN := .venv/bin
UV := .venv/uv/bin/uv
LINKS := $(addprefix tatemae/,agents configs envs eval train)
# The range is requires-python in pyproject.toml. Under another Python, pip would only say that it finds no torch.
CHECK_PYTHON := import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit( \
	"Tatemae needs Python 3.11 to 3.14, and this is %d.%d: %s" % (sys.version_info[:2] + (sys.argv[1],)))

.PHONY: demo test quick test-windows test-arm lint docs install ollama

demo: .venv/.installed
	rm -rf runs/demo
	$(BIN)/tatemae train sit_near_you --players 4 --minutes 2 --out runs/demo
	$(BIN)/python examples/against_baselines.py sit_near_you runs/demo
	$(BIN)/python examples/gives_away.py runs/demo

test: lint ollama
	$(BIN)/python tests/tatemae/web/browser.py
	$(BIN)/pytest -n 2

quick: lint
	$(BIN)/pytest -n 2 -m "not slow"

# These two emulate other machines, so they are slow, and CI leaves them out. Each script says what it needs.
test-windows: $(UV)
	.ci/windows --timeout 600 @.ci/portable-tests.txt

test-arm: $(UV)
	.ci/arm -m "not slow" tests/envs/games tests/envs/test_contract.py tests/envs/engine/test_bits.py \
		tests/agents/test_jit.py tests/agents/test_lanes.py

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site with search, in site/, and served until Ctrl-C.
docs: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[docs]"
	rm -rf site
	$(BIN)/python scripts/build_site.py site
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory site 8000

install: .venv/.installed

# One slow test plays a real language model behind Ollama, which comes from conda-forge unless it is on PATH.
# Without either, that test is skipped, except in CI.
ollama: .venv/.installed
	command -v ollama || test -x .venv/ollama/bin/ollama || ! command -v micromamba || \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/ollama" --channel conda-forge "ollama=0.24.0=cpu*"

# torch goes in first, at the version that the published figures were measured with.
.venv/.installed: pyproject.toml | $(LINKS)
	@test -x $(BIN)/pip || $(PYTHON) -c '$(CHECK_PYTHON)' "name another, as in: make PYTHON=python3.12"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python -c '$(CHECK_PYTHON)' "delete .venv, which was made with it, and run make again"
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev-installed: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(UV):
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install --quiet uv

# mypy and editors cannot follow the package-dir mapping in pyproject.toml, but they follow links.
$(LINKS):
	ln -s ../$(notdir $@) $@
