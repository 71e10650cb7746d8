//! Which task starts next.
//!
//! Tasks that start together are all routed on the same knowledge. So each type starts with a few at once,
//! and gains one more for every two that have ended; within that, tasks start in the file's order.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::Item;
use super::answers::Answers;

pub struct Schedule {
    types: Vec<Line>,
    /// Each task's position in `types`.
    type_of: Vec<usize>,
    /// The first task of each type that has room for one more.
    ready: BTreeSet<Turn>,
    running: usize,
    most: usize,
    first_wave: usize,
}

/// Whether the task failed last time, and its position. Those that may well fail again hold up no others.
type Turn = (bool, usize);

#[derive(Default)]
struct Line {
    waiting: VecDeque<Turn>,
    running: usize,
    ended: usize,
}

impl Schedule {
    pub fn new(items: &[Item], answers: &Answers, most: usize, first_wave: usize) -> Self {
        let mut positions = HashMap::new();
        let position = |item| {
            let next = positions.len();
            *positions.entry(Item::task_type(item)).or_insert(next)
        };
        let type_of: Vec<usize> = items.iter().map(position).collect();
        let mut types: Vec<Line> = positions.iter().map(|_| Line::default()).collect();
        type_of.iter().for_each(|&line| types[line].ended += 1);
        let turns: BTreeSet<Turn> =
            answers.unanswered().map(|index| (answers.failed_before(index), index)).collect();
        for turn in turns {
            let line = &mut types[type_of[turn.1]];
            line.waiting.push_back(turn);
            line.ended -= 1;
        }
        let ready = types.iter().filter_map(|line| line.waiting.front().copied()).collect();
        Self { types, type_of, ready, running: 0, most, first_wave }
    }

    pub fn can_start(&self) -> bool {
        self.running < self.most && !self.ready.is_empty()
    }

    /// The position of a task that may start now.
    pub fn start(&mut self) -> Option<usize> {
        let (_, index) = self.can_start().then(|| self.ready.pop_first())??;
        let line = &mut self.types[self.type_of[index]];
        line.waiting.pop_front();
        line.running += 1;
        self.running += 1;
        self.offer(self.type_of[index]);
        Some(index)
    }

    pub fn end(&mut self, index: usize) {
        let line = &mut self.types[self.type_of[index]];
        line.running -= 1;
        line.ended += 1;
        self.running -= 1;
        self.offer(self.type_of[index]);
    }

    fn offer(&mut self, line: usize) {
        let line = &self.types[line];
        if line.running < self.first_wave + line.ended / 2 {
            self.ready.extend(line.waiting.front());
        }
    }
}
