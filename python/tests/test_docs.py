"""Every example in the docs runs, and prints what they say."""

import re

import pytest
from support import ROOT, run_script

PAGES = ["README.md", "python/README.md", "docs/python.md", "docs/evaluating.md"]
PAGES += ["docs/cards.md", "docs/card-files.md", "docs/memory.md", "docs/species.md"]
# A page's blocks run in order, as one program. Those that need a provider's key are tested on their own.
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_print_what_it_shows(page, tmp_path):
    sources, outputs = zip(*(block for block in blocks(page) if "OpenAI(" not in block[0]), strict=True)
    assert run_script("\n".join(sources), cwd=tmp_path) == "".join(outputs)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    pages = [
        page
        for pattern in ("*.md", "docs/*.md", "*/README.md", "wasm/*/README.md")
        for page in ROOT.glob(pattern)
    ]
    broken = []
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert len(pages) > 20
    assert not broken


@pytest.mark.parametrize("example", ["quickstart.py", "router.py"])
def test_an_example_runs(example, tmp_path):
    assert run_script((ROOT / "examples/python" / example).read_text(encoding="utf-8"), cwd=tmp_path)


@pytest.mark.llama
def test_the_examples_with_real_clients_run(llama, monkeypatch):
    for provider, path in (("OPENAI", "/v1"), ("ANTHROPIC", "")):
        monkeypatch.setenv(f"{provider}_BASE_URL", llama["url"] + path)
        monkeypatch.setenv(f"{provider}_API_KEY", llama["key"])
    sources = [source for page in PAGES for source, _ in blocks(page) if "OpenAI(" in source]
    for source in [*sources, (ROOT / "examples/python/clients.py").read_text(encoding="utf-8")]:
        assert "Paris" in run_script(source)
