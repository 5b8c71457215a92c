//! What an interrupted run leaves on a terminal.

use crate::rig::{assert_has, in_bash};

const COLUMNS: usize = 80;

/// The lines that a terminal shows after `output`, which may steer it only by wiping a line.
fn screen_after(output: &str) -> Vec<String> {
    let (mut lines, mut column) = (vec![Vec::new()], 0);
    for letter in output.replace("\x1b[2K", "\0").chars() {
        if letter == '\n' || column == COLUMNS && !letter.is_control() {
            lines.push(Vec::new());
            column = 0;
        }
        let line = lines.last_mut().unwrap();
        match letter {
            '\n' => {}
            '\r' => column = 0,
            '\0' => line.clear(),
            _ => {
                line.resize(line.len().max(column + 1), ' ');
                line[column] = letter;
                column += 1;
            }
        }
    }
    lines.iter().map(|line| String::from_iter(line).trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

#[test]
fn ctrl_c_leaves_neither_the_bar_nor_a_warning() {
    let script = format!(
        r#"export TERM=xterm job='echo {{}}; [ {{}} = quick ] || sleep 1000'
        (await 'grep -qs 1/2 screen'; printf '\003'; await 'grep -q "Script done" screen') |
            script -qfc 'stty cols {COLUMNS} rows 30; exec "$R" run -j2 --shell "$job" ::: quick slow' screen"#
    );
    let output = in_bash(&script);
    assert_has(&output, "^C");
    assert_eq!(screen_after(&output), ["quick"]);
}
