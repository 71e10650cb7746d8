//! The live view, in a real terminal.

use super::*;

/// A shell in a tmux server of its own, in the desk's folder.
struct Terminal<'a>(&'a Desk);

impl<'a> Terminal<'a> {
    fn open(desk: &'a Desk, words: &str) -> Self {
        let terminal = Self(desk);
        terminal.tmux(&["new-session", "-d", "-x", "100", "-y", "30", "env PS1='ready> ' bash --norc"]);
        terminal.shows(&["ready>"]);
        terminal.enter(&format!("'{BINARY}' {words}"));
        terminal
    }

    fn tmux(&self, words: &[&str]) -> String {
        let mut tmux = self.0.program("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S", "tmux.socket"])
            .args(words)
            .env_remove("TMUX")
            .said()
            .ok()
            .out
    }

    fn enter(&self, line: &str) {
        self.tmux(&["send-keys", line, "Enter"]);
    }

    #[track_caller]
    fn shows(&self, texts: &[&str]) -> String {
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if texts.iter().all(|text| screen.contains(text)) {
                return screen;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "{texts:?} in:\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// It is on the ordinary screen, with a cursor, and echoes.
    #[track_caller]
    fn is_restored_with(&self, status: u8) {
        wait_until(|| self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag}"]) == "0 1\n");
        self.enter("echo status $? $(stty -a | grep -ow -- '-\\?echo')");
        self.shows(&[&format!("status {status} echo")]);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.0.program("tmux").args(["-S", "tmux.socket", "kill-server"]).output();
    }
}

/// The last two of its ten tasks never end.
fn stalling() -> Desk {
    Desk::new(|call| if number(call) >= 8 { Script::hang() } else { pupil(call) }).with_tasks(10)
}

#[test]
fn it_shows_the_colony_at_any_size_and_ctrl_c_gives_the_terminal_back() {
    let desk = stalling();
    let terminal = Terminal::open(&desk, &format!("{RUN} --budget 5"));
    let all = ["8/10", "of $5.00", "Queen", "Trails: 2 types", "Running: 2 swarms", "Firewalls", "large"];
    terminal.shows(&all);
    let resize = |width: &str, height: &str| terminal.tmux(&["resize-window", "-x", width, "-y", height]);
    resize("40", "16");
    wait_until(|| {
        !terminal.shows(&all).lines().any(|line| line.contains("Firewalls") && line.contains("Running"))
    });
    for (width, height) in [("1", "1"), ("200", "2"), ("3", "60"), ("24", "6")] {
        resize(width, height);
        std::thread::sleep(Duration::from_millis(300));
    }
    terminal.shows(&["8/10", "Spend"]);
    resize("120", "40");
    wait_until(|| {
        terminal.shows(&all).lines().any(|line| line.contains("Firewalls") && line.contains("Running"))
    });

    terminal.tmux(&["send-keys", "C-c"]);
    terminal.shows(&["Answered 8 of 10"]);
    terminal.is_restored_with(130);
}

#[test]
fn a_suspended_run_leaves_the_terminal_until_it_is_in_the_foreground_again() {
    let desk = stalling();
    let terminal = Terminal::open(&desk, RUN);
    terminal.shows(&["8/10"]);
    terminal.tmux(&["send-keys", "C-z"]);
    terminal.shows(&["Stopped"]);
    terminal.enter("bg; sleep 1; echo $((6 * 7)) behind");
    terminal.shows(&["42 behind"]);
    terminal.is_restored_with(0);
    terminal.enter("fg");
    terminal.shows(&["8/10", "Firewalls"]);
    terminal.tmux(&["send-keys", "C-\\"]);
    terminal.is_restored_with(131);
}

#[test]
fn names_stay_text_and_an_error_outlasts_the_view() {
    let desk = Desk::new(|call| match number(call) {
        0 => pupil(call),
        _ => Script::error(400, "invalid_request_error", "no such luck").after(Duration::from_secs(2)),
    });
    desk.write_tasks([
        json!({"id": "a\u{1b}]2;x\u{7}\u{202e}猫", "text": "task-0", "expected": 1000}),
        task(1),
    ]);
    let terminal = Terminal::open(&desk, RUN);
    terminal.shows(&["Firewalls", "a\\u001b]2;x\\u0007\\u202e猫"]);
    terminal.shows(&["no such luck", "Answered 1 of 2"]);
    terminal.is_restored_with(1);
}

#[test]
fn a_pipe_gets_plain_lines_and_a_script_gets_json() {
    let desk = Desk::new(pupil).with_tasks(4);
    assert!(!desk.run(RUN).ok().says("[4/4] t").err.contains('\u{1b}'));
    let said = desk.run(&format!("{RUN} --json --fresh")).ok();
    let lines: Vec<Value> = said.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(column(&lines, "event"), ["task", "task", "task", "task", "end"]);
    assert_eq!(column(&lines[..4], "done"), ["1", "2", "3", "4"]);
    let answers = desk.lines("out/answers.jsonl");
    for line in &lines[..4] {
        let answer = answers.iter().find(|answer| answer["id"] == line["id"]).unwrap();
        assert!(["type", "swarm", "quality", "cost"].iter().all(|key| line[key] == answer[key]));
    }
    assert_eq!((&lines[4]["answered"], &lines[4]["folder"]), (&json!(4), &json!("out")));
}
