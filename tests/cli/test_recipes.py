import doctest
import re
import runpy
from pathlib import Path

from floodplane._cli import main

SCRIPT = Path(__file__).parents[2] / "docs" / "scripts" / "recipes.py"


def test_the_worked_examples_print_what_their_pages_show(cli, capfd):
    recipes = runpy.run_path(str(SCRIPT))
    recipes["make_inputs"]()
    transcript = recipes["transcript"]()
    assert len(transcript) == 28
    for arguments, shown in transcript:
        assert main(arguments) == 0
        assert "".join(capfd.readouterr()) == shown
    for page in recipes["PAGES"]:
        blocks = re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
        test = doctest.DocTestParser().get_doctest("".join(blocks), {}, page.name, page.name, 0)
        failed, attempted = doctest.DocTestRunner().run(test)
        assert attempted
        assert not failed
