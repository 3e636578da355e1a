import pytest

from tests.scores.sources import request_for
from tests.support import write
from truedigits.errors import InputError
from truedigits.readers.patterns import find_files, shardable


def find(root, paths, files, **options):
    write(root, dict.fromkeys(paths, "m\n1\n"))
    return {file.path: file.keys for file in find_files(request_for(files, **options), root)}


def test_placeholders_keep_ids_as_typed(tmp_path):
    found = find(tmp_path, ["r/1.10/seed007.csv", "r/x/notes.txt"], "./r/{system}/seed{seed}.csv")
    assert found == {"r/1.10/seed007.csv": {"system": "1.10", "seed": "007"}}


def test_two_stars_skip_clutter_and_output_and_survive_a_loop(tmp_path):
    paths = ["a.csv", "x/y/b.csv", ".git/c.csv", "x/._b.csv", "x/~$b.csv", "out/paper/d.csv"]
    write(tmp_path, {"x/y/b.csv": ""})
    (tmp_path / "x/y/up").symlink_to(tmp_path)
    assert list(find(tmp_path, paths, "**/*.csv", ignore=["out/paper"])) == ["a.csv", "x/y/b.csv"]


def test_brackets_and_absolute_paths_are_literal(tmp_path):
    assert list(find(tmp_path, ["[a] b/r.csv"], f"{tmp_path}/[a] b/*.csv")) == ["[a] b/r.csv"]


def test_a_repeated_placeholder_must_agree(tmp_path):
    assert list(find(tmp_path, ["a/a.csv", "a/b.csv"], "{system}/{system}.csv")) == ["a/a.csv"]


def test_two_ways_to_split_are_refused_unless_something_settles_them(tmp_path):
    paths, keys = ["bert_base_1.csv"], {"system": "bert_base", "seed": "1"}
    with pytest.raises(InputError, match=r"two ways.*`base_1`.*`bert_base`"):
        find(tmp_path, paths, "{system}_{seed}.csv")
    declared = find(tmp_path, paths, "{system}_{seed}.csv", study={"systems": ["bert_base"]})
    narrowed = find(tmp_path, paths, "{system}_{seed,[0-9]{1,3}}.csv")
    assert declared == narrowed == {paths[0]: keys}


def test_a_star_that_changes_no_key_is_no_ambiguity(tmp_path):
    assert find(tmp_path, ["a/x_y_z.csv"], "{system}/*_*.csv") == {"a/x_y_z.csv": {"system": "a"}}


def test_where_rules_out_files_by_their_path(tmp_path):
    paths = ["a/01.csv", "a/2.csv"]
    assert list(find(tmp_path, paths, "a/{seed}.csv", where={"seed": "1"})) == ["a/01.csv"]
    with pytest.raises(InputError, match=r"(?s)keeps none.*`01`, `2`"):
        find(tmp_path, paths, "a/{seed}.csv", where={"seed": "3"})


@pytest.mark.parametrize(
    ("pattern", "remedy"),
    [
        ("raw/{system}/eval.csv", "`raw/a/evals.csv`"),
        ("raw/*", "names folders"),
        ("rew/x", "`raw`"),
    ],
)
def test_no_match_says_what_is_near(tmp_path, pattern, remedy):
    with pytest.raises(InputError) as caught:
        find(tmp_path, ["raw/a/evals.csv"], pattern)
    assert f"`{pattern}`" in str(caught.value)
    assert remedy in str(caught.value)


def test_expand_spells_out_files_that_do_not_exist_yet(tmp_path):
    expand = {"system": ["a"], "seed": ["0", "1"]}
    assert list(find(tmp_path, [], "{system}/{seed}.csv", expand=expand)) == ["a/0.csv", "a/1.csv"]
    with pytest.raises(InputError, match=r"no values for `\{task\}`"):
        find(tmp_path, [], "{system}/{task}.csv", expand=expand)


def test_a_format_that_reads_its_files_together_is_not_sharded(tmp_path):
    write(tmp_path, {"a.csv": "m\n1\n"})
    plain, harness = request_for("a.csv"), request_for("a.csv", format="lm-eval")
    assert shardable(plain, find_files(plain, tmp_path), tmp_path)
    assert not shardable(harness, find_files(harness, tmp_path), tmp_path)


def test_a_link_is_skipped_only_where_its_run_would_count_twice(tmp_path):
    (write(tmp_path, {"a/9.csv": "m\n1\n"}) / "a/last.csv").symlink_to("9.csv")
    assert list(find(tmp_path, [], "{system}/{seed}.csv")) == ["a/9.csv"]
    assert list(find(tmp_path, [], "{system}/{at}.csv", where={"at": "last"})) == ["a/last.csv"]
    assert list(find(tmp_path, [], "a/{system}.csv")) == ["a/9.csv", "a/last.csv"]
