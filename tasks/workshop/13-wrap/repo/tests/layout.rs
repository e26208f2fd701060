use wrap::{pad, wrap};

#[test]
fn a_line_may_fill_its_width() {
    assert_eq!(wrap("one two three", 7), ["one two", "three"]);
}

#[test]
fn a_long_word_stays_whole() {
    assert_eq!(wrap("an unbreakable word", 6), ["an", "unbreakable", "word"]);
}

#[test]
fn a_tab_goes_to_the_next_stop() {
    assert_eq!(pad("a\tb", 6), "a\tb ");
}

#[test]
fn accents_take_one_column() {
    assert_eq!(wrap("crème brûlée for two", 12), ["crème brûlée", "for two"]);
}

#[test]
fn a_table_cell_is_padded_to_its_width() {
    assert_eq!(pad("5 €", 6), "5 €   ");
}
