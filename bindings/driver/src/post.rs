//! Sorts a colony's outputs by who waits for them.

use std::collections::{BTreeMap, HashMap, VecDeque};

use holobiont_bindings::{Error, Id, Output, Result, WorkId};

/// The outputs of a task that a thread is running.
#[derive(Debug, Default)]
struct Mailbox {
    outputs: VecDeque<Output>,
    /// All the work that the task was given.
    work: Vec<WorkId>,
    failure: Option<Error>,
}

#[derive(Debug, Default)]
pub(crate) struct Post {
    runs: HashMap<Id, Mailbox>,
    /// The tasks whose outputs go to `polled`, each with its work.
    submitted: HashMap<Id, Vec<WorkId>>,
    /// Whose each piece of that work is, since an abort does not name its task.
    owners: BTreeMap<WorkId, Id>,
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
        if let Some(mailbox) = self.runs.remove(&task) {
            self.disown(&mailbox.work);
        }
    }

    pub fn open_submitted(&mut self, task: Id) {
        self.submitted.insert(task, Vec::new());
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
        let (outputs, given) = match (self.runs.get_mut(&task), self.submitted.get_mut(&task)) {
            (Some(mailbox), _) => (&mut mailbox.outputs, &mut mailbox.work),
            (None, Some(given)) => (&mut self.polled, given),
            (None, None) => return,
        };
        if let Some(work) = work_of(&output) {
            given.push(work);
            self.owners.insert(work, task);
        }
        let is_done = matches!(output, Output::Done(_));
        outputs.push_back(output);
        if is_done && let Some(given) = self.submitted.remove(&task) {
            self.disown(&given);
        }
    }

    fn disown(&mut self, given: &[WorkId]) {
        for work in given {
            self.owners.remove(work);
        }
    }

    fn abort(&mut self, work: WorkId) {
        let Some(task) = self.owners.get(&work) else { return };
        abort(self.runs.get_mut(task).map_or(&mut self.polled, |mailbox| &mut mailbox.outputs), work);
    }
}
