const TAB: usize = 4;

/// The columns that `text` takes up. Each character takes one, and a tab goes on to the next tab stop.
pub fn columns(text: &str) -> usize {
    let mut column = 0;
    for character in text.chars() {
        column += match character {
            '\t' => TAB - column % TAB,
            _ => 1,
        };
    }
    column
}
