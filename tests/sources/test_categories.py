import pytest

from olmtool.core.errors import InputError
from olmtool.sources.categories import CATEGORIES_VARIABLE, load_categories


@pytest.fixture
def file(tmp_path, monkeypatch):
    path = tmp_path / "categories.json"
    monkeypatch.setenv(CATEGORIES_VARIABLE, str(path))
    return path


def test_without_the_variable_the_standard_list_holds(monkeypatch):
    monkeypatch.delenv(CATEGORIES_VARIABLE, raising=False)
    assert load_categories() is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_gives_the_list(file, encoding):
    file.write_bytes('{"categories":\r\n ["Thé", "Storage"]}\r\n'.encode(encoding))
    assert load_categories() == ("Thé", "Storage")


@pytest.mark.parametrize("content", [None, "", "{", '["Tea"]', '{"categories": [{}]}'])
def test_an_unusable_file_is_named_with_the_variable(file, content):
    if content is not None:
        file.write_text(content)

    with pytest.raises(InputError) as raised:
        load_categories()

    assert raised.value.location.path.endswith(file.name)
    assert CATEGORIES_VARIABLE in raised.value.help
