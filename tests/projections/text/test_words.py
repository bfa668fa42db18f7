from loregraph.projections.text.words import name_parts, stems, telling_words, topic_of


def test_names_split_at_humps_and_underscores():
    assert name_parts("parse_utf8Text") == ["parse", "utf8", "Text"]
    assert name_parts("HTTPServer") == ["HTTP", "Server"]


def test_the_forms_of_a_word_have_one_stem():
    assert stems("the retries of cachedFiles") == stems("retry caching a file")
    assert topic_of("Why would the invoiceExports fail?") == topic_of("invoices fail to export")


def test_a_caller_says_which_words_tell_nothing():
    assert telling_words("Fix a bug in S3Uploader", {"fix", "bug", "in"}) == {"3", "uploader"}
