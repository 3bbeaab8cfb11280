PYTHON ?= python3
BIN = .venv/bin

.PHONY: book test lab clean

book: .venv/installed
	$(BIN)/nqsbook build

test: .venv/installed
	$(BIN)/pytest

lab: .venv/installed
	$(BIN)/nqsbook lab

clean:
	rm -rf _build

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@
