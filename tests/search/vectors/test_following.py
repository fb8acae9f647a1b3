"""Which passages are embedded, and when."""

from intranet_crawler.store.vectors import VectorStore, path_of
from tests.search.vectors.conftest import Recorded


def book(name, parts):
    return "\n".join(f"{name} part {n} " + "letters " * 26 + "字" * 110 for n in range(parts))


def progress(shelf):
    with VectorStore.reading(path_of(shelf.path)) as vectors:
        assert vectors.passage_count() == vectors.progress().embedded
        return vectors.progress()


def test_every_opening_comes_before_the_rest_up_to_the_limit(shelf, embed, small):
    shelf.add("/book", book("Book", 9))
    for n in range(40):
        shelf.add(f"/{n}", f"Note {n}")
    texts = embed(small, INTRANET_EMBEDDING_PASSAGES=4)
    assert [text[:11] for text in texts[41:]] == ["Book part 1", "Book part 2", "Book part 3"]
    assert len(embed(small, INTRANET_EMBEDDING_PASSAGES=6)) == 2
    assert embed(small, INTRANET_EMBEDDING_PASSAGES=1) == []
    assert progress(shelf) == (41, 41)


def test_a_new_writer_goes_on_where_the_last_stopped(shelf, follower, embed, small):
    for n in range(50):
        shelf.add(f"/{n}", f"Note {n}")
    follower(Recorded(small)).step()
    assert str(progress(shelf)) == "32 of 50 passages (64%)"
    assert len(embed(small)) == 18


def test_only_new_text_is_embedded(shelf, embed, small):
    shelf.add("/book", book("Book", 3))
    embed(small)
    shelf.add("/book", book("Book", 3).replace("part 1", "chapter one"))
    assert [text[:12] for text in embed(small)] == ["Book chapter"]
    shelf.restrict("wiki.corp.example", "hr")
    shelf.add("/copy", book("Book", 1))
    assert embed(small) == []
    shelf.delete("/book")
    embed(small)
    assert progress(shelf) == (1, 1)


def test_another_model_embeds_everything_again(shelf, follower, embed, small, multilingual):
    shelf.add("/leave", "Staff have thirty days of annual leave.")
    shelf.add("/pay", "Salaries rise in May.")
    embed(multilingual)
    follower(small)
    assert shelf.found("vacation", match="best") == []
    assert len(embed(small)) == 2
    assert shelf.found("vacation", match="best")[0] == "/leave"


def test_a_restored_store_keeps_the_vectors_that_it_can_use(shelf, embed, small):
    shelf.add("/old", "From before the backup")
    shelf.db.execute("SAVEPOINT backup")
    shelf.add("/new", "From after it")
    embed(small)
    shelf.db.execute("ROLLBACK TO backup")
    assert embed(small) == []
    assert progress(shelf) == (1, 1)
