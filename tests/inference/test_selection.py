import pytest

from tests.projects import outcomes
from tests.support import write
from truedigits.errors import InputError


def test_a_mistyped_task_is_matched_against_all_that_the_files_hold(tmp_path):
    write(tmp_path, {"r.csv": "system,task,acc\na,mnli,0.8\na,cola,0.6\n"})
    table = {"kind": "leaderboard", "source": "r", "metrics": "acc", "tasks": ["cola", "mnil"]}
    with pytest.raises(InputError, match="Did you mean `mnli`"):
        outcomes(tmp_path, sources={"r": {"files": "r.csv"}}, tables={"main": table})
