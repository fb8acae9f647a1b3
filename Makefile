PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
# Each stamp stands for one set of installed packages, so that nothing is installed twice.
RUNTIME := .venv/.runtime-installed
DEMO := .venv/.demo-installed
DEV := .venv/.dev-installed
GITEA := .venv/gitea/bin
CRAWLEE := .venv/crawlee/.installed

.DEFAULT_GOAL := help
.PHONY: help setup install crawl demo test test-opensearch test-gitea lint docs bench deploy bundle

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-16s %s\n", $$1, $$2 }'

setup: $(RUNTIME) ## build .venv with the crawler alone

install: $(DEV) ## build .venv with the extras and the test tools too

crawl: $(if $(TARGETS)$(ARGS),$(RUNTIME)) ## crawl TARGETS=192.0.2.0/24,wiki.corp.example; ARGS='-s NAME=VALUE' adds options
	$(if $(TARGETS)$(ARGS),,$(error name what may be contacted: make crawl TARGETS=RANGE,NAME,URL))
	$(BIN)/scrapy crawl intranet $(if $(TARGETS),-a 'targets=$(subst ','\'',$(TARGETS))') $(ARGS)

demo: $(DEMO) ## crawl and search a small intranet on this machine
	$(BIN)/python -m demo $(ARGS)

test: $(DEV) ## run the tests
	$(BIN)/pytest -n 2 --ignore=tests/opensearch --ignore=tests/gitea $(ARGS)

test-opensearch: $(DEV) ## run the tests that need a real OpenSearch, which micromamba installs
	sh tests/opensearch/install.sh
	$(BIN)/pytest tests/opensearch --hypothesis-profile=few $(ARGS)

test-gitea: $(DEV) $(GITEA)/gitea ## run the test that needs a real Gitea, which micromamba installs
	PATH="$(CURDIR)/$(GITEA):$$PATH" $(BIN)/pytest tests/gitea $(ARGS)

lint: $(DEV) ## check style, format and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(RUNTIME) ## write the reference pages for settings, site options and commands from the code
	$(BIN)/python -m tools.reference

bench: $(DEV) $(CRAWLEE) ## measure speed; ARGS=peers picks one benchmark
	$(BIN)/python -m benchmarks $(ARGS)

deploy: $(DEV) ## build the egg and upload it to scrapyd; TARGET=NAME picks [deploy:NAME] in scrapy.cfg
	$(BIN)/scrapyd-deploy $(TARGET)

bundle: $(RUNTIME) ## pack an installer for machines with no internet, into dist/; EXTRAS=sign-in,archives adds those
	sh deploy/bundle/pack.sh $(BIN)/python $(EXTRAS)

$(BIN)/python:
	@$(PYTHON) -m intranet_crawler.system
	@# A venv that lacks pip must not pass for a finished one next time.
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

$(RUNTIME): requirements.txt pyproject.toml | $(BIN)/python
	$(PIP) install --quiet -r requirements.txt --editable .
	@$(BIN)/python -m compileall -q intranet_crawler
	@touch $@

$(DEMO): requirements-demo.txt $(RUNTIME)
	$(PIP) install --quiet -r $<
	@touch $@

$(DEV): requirements-dev.txt requirements-meaning.txt requirements-demo.txt $(RUNTIME)
	$(PIP) install --quiet -r $<
	@# Its wheel needs glibc 2.34. Without it, fewer old Office files are read whole.
	-$(PIP) install --quiet --only-binary :all: office-oxide==0.1.15
	@touch $@

$(GITEA)/gitea:
	micromamba create --yes --quiet --prefix $(CURDIR)/$(dir $(GITEA)) --channel conda-forge gitea

# Apart from the crawler, since itemadapter is slower wherever it finds pydantic.
$(CRAWLEE): requirements-bench.txt | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip --disable-pip-version-check install --quiet -r $<
	@touch $@
