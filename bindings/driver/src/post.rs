//! Sorts a colony's outputs by who waits for them.

use std::collections::{HashMap, HashSet, VecDeque};

use holobiont_bindings::{Error, Id, Output, Result, WorkId};

/// The outputs of a task that a thread is running.
#[derive(Debug, Default)]
struct Mailbox {
    outputs: VecDeque<Output>,
    /// All the work that the task was given, since an abort does not name its task.
    work: HashSet<WorkId>,
    failure: Option<Error>,
}

#[derive(Debug, Default)]
pub(crate) struct Post {
    runs: HashMap<Id, Mailbox>,
    /// The tasks whose outputs go to `polled`, each with its work.
    submitted: HashMap<Id, HashSet<WorkId>>,
    pub polled: VecDeque<Output>,
}

fn work_of(output: &Output) -> Option<WorkId> {
    match output {
        Output::Call { id, .. } | Output::Check { id, .. } | Output::Tool { id, .. } => Some(*id),
        Output::Function { id, .. } => Some(*id),
        _ => None,
    }
}

/// Work that nobody has seen yet is dropped, and any other is told to stop.
fn abort(outputs: &mut VecDeque<Output>, work: WorkId) {
    match outputs.iter().position(|output| work_of(output) == Some(work)) {
        Some(unseen) => drop(outputs.remove(unseen)),
        None => outputs.push_back(Output::Abort(work)),
    }
}

impl Post {
    pub fn open_run(&mut self, task: Id) {
        self.runs.insert(task, Mailbox::default());
    }

    pub fn close_run(&mut self, task: Id) {
        self.runs.remove(&task);
    }

    pub fn open_submitted(&mut self, task: Id) {
        self.submitted.insert(task, HashSet::new());
    }

    pub fn take(&mut self, task: Id) -> Result<Option<Output>> {
        let mailbox = self.runs.get_mut(&task).expect("a run's mailbox is open until it returns");
        mailbox.failure.take().map_or_else(|| Ok(mailbox.outputs.pop_front()), Err)
    }

    pub fn fail_runs(&mut self, error: &Error) {
        self.runs.values_mut().for_each(|mailbox| mailbox.failure = Some(error.clone()));
    }

    /// What belongs to a run that was given up is dropped.
    pub fn deliver(&mut self, output: Output) {
        let task = match &output {
            Output::Call { task, .. }
            | Output::Check { task, .. }
            | Output::Tool { task, .. }
            | Output::Function { task, .. }
            | Output::Chunk { task, .. }
            | Output::Discard(task) => *task,
            Output::Answered(outcome) | Output::Done(outcome) => outcome.id,
            Output::Event(_) => return self.polled.push_back(output),
            Output::Abort(work) => return self.abort(*work),
        };
        if let Some(mailbox) = self.runs.get_mut(&task) {
            mailbox.work.extend(work_of(&output));
            mailbox.outputs.push_back(output);
        } else if let Some(work) = self.submitted.get_mut(&task) {
            work.extend(work_of(&output));
            if matches!(output, Output::Done(_)) {
                self.submitted.remove(&task);
            }
            self.polled.push_back(output);
        }
    }

    fn abort(&mut self, work: WorkId) {
        if let Some(mailbox) = self.runs.values_mut().find(|mailbox| mailbox.work.contains(&work)) {
            abort(&mut mailbox.outputs, work);
        } else if self.submitted.values().any(|given| given.contains(&work)) {
            abort(&mut self.polled, work);
        }
    }
}
