//! The stages that make a species a workflow. They call no model: the colony does their work.

use alloc::vec::Vec;

use super::draft::{self, Draft, Progress};
use super::{Setting, Stage, StageKind, StopIf};
use crate::error::{Result, ensure, error};
use crate::step::{Errand, Fact};

/// The stage with its kind and its reading filled in, unless it has a key that its kind does not take.
pub(super) fn checked(stage: &Stage) -> Result<Stage> {
    let is_implied = stage.kind == StageKind::Model && stage.function.is_some();
    let kind = if is_implied { StageKind::Function } else { stage.kind };
    let may_stop = matches!(kind, StageKind::Cards | StageKind::Function);
    let stop_if = stage.stop_if.filter(|stop| *stop == StopIf::Answered);
    ensure!(may_stop || stop_if.is_none(), InvalidSpecies, "only cards or a function can stop if `answered`");
    if kind == StageKind::Model {
        return Ok(stage.clone());
    }
    ensure!(cfg!(feature = "knowledge"), InvalidSpecies, "workflows are not part of this build");
    let Stage { role, function, reads, .. } = stage.clone();
    let bare = Stage { role, kind: stage.kind, function, reads, stop_if, ..Stage::default() };
    ensure!(
        *stage == bare,
        InvalidSpecies,
        "a stage that calls no model takes only `role`, `kind`, `function`, `reads`, and `answered` for `stop_if`"
    );
    ensure!(
        (kind == StageKind::Function) == stage.function.as_ref().is_some_and(|name| !name.trim().is_empty()),
        InvalidSpecies,
        "a stage of the kind `function`, and no other, names a `function`"
    );
    let looks_up = matches!(kind, StageKind::Cards | StageKind::Memory);
    Ok(Stage { kind, reads: bare.reads.clone().or_else(|| looks_up.then(Vec::new)), ..bare })
}

/// The draft that waits for a stage's work, and that work.
pub(super) fn begin(setting: Setting<'_>, stage: usize, drafts: &[Vec<Draft>]) -> (Draft, Errand) {
    let gene = &setting.genome.stages[stage];
    let best = |&read: &usize| Some((read, &drafts[read][draft::best(&drafts[read])?]));
    let read: Vec<_> = gene.reads.iter().filter_map(best).collect();
    let mut draft = Draft::default();
    // What is passed on is still the work of its writer, with any flaw that it had.
    if let ([(_, only)], StageKind::Remember) = (&read[..], gene.stage.kind) {
        (draft.model, draft.flaw) = (only.model.clone(), only.flaw.clone());
    }
    let named =
        |(at, draft): (usize, &Draft)| (setting.genome.stages[at].stage.role.clone(), draft.text.clone());
    let errand = Errand {
        kind: gene.stage.kind,
        function: gene.stage.function.clone(),
        inputs: read.into_iter().map(named).collect(),
        may_answer: gene.stage.stop_if.is_some(),
    };
    (draft, errand)
}

/// Ends the draft. An error is what stops the species.
pub(super) fn absorb(setting: Setting<'_>, stage: usize, draft: &mut Draft, fact: Fact) -> Result<()> {
    let rules = &setting.genome.stages[stage].stage;
    (draft.progress, draft.is_data) = (Progress::Ready, true);
    let cause = match fact {
        Fact::ToolRan { content, is_error: false } if !content.trim().is_empty() => {
            (draft.text, draft.progress, draft.is_data) = (content, Progress::Replied, false);
            return Ok(());
        }
        Fact::Found(text) => {
            draft.text = text;
            return Ok(());
        }
        // As outside a workflow, a card whose function fails leaves the task to the rest.
        _ if rules.kind == StageKind::Cards => return Ok(()),
        Fact::ToolRan { is_error: false, .. } if !setting.is_last(stage) => return Ok(()),
        Fact::ToolRan { content, is_error: true } => content,
        Fact::Failed(error) => error.message.into(),
        _ => "it gave no text".into(),
    };
    draft.progress = Progress::Failed;
    Err(error!(FunctionFailed, "stage {:?} failed: {cause:.2000}", rules.role))
}
