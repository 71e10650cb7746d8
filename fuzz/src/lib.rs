//! What the targets share.

use holobiont::core::{Colony, Config, Failure, Host, Model, Reply, Request, Task};

/// Two models, the second of which also judges.
pub fn config() -> Config {
    let mut config = Config::new([Model::new("a").priced(1.0, 1.0), Model::new("b").priced(9.0, 9.0)]);
    config.judges.models = vec!["b".into()];
    config
}

/// Answers from a list, in turn, and passes the answers of even length.
pub struct Parrot<'a>(pub &'a [&'a str], pub usize);

impl Host for Parrot<'_> {
    fn call(&mut self, _: &Request) -> Result<Reply, Failure> {
        self.1 += 1;
        Ok(self.0[self.1 % self.0.len()].into())
    }

    fn check(&mut self, answer: &str) -> Result<f64, String> {
        Ok(f64::from(answer.len().is_multiple_of(2)))
    }
}

/// Runs a task. Whatever the colony accepts must end with an answer or a reason, and a quality in range.
pub fn run(colony: &mut Colony, task: Task, replies: &[&str]) {
    if let Ok(outcome) = colony.run_on(task, &mut Parrot(replies, 0)) {
        assert!(outcome.answer.is_some() || outcome.stopped.is_some());
        assert!(outcome.quality.is_none_or(|quality| (0.0..=1.0).contains(&quality)));
    }
}
