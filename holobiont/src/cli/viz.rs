//! `holobiont viz`

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use holobiont::viz::files::{ANSWERS, REPORT};
use holobiont::viz::{is_report, write_report};

use super::terminal;

/// Makes a run's report: one HTML file that opens offline
///
/// It shows cost against quality, learning curves, the trails over time, who wins which type, a timeline,
/// and every task's calls with the reason for the choice.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont run examples/tasks/tour.jsonl && holobiont viz results/tour
  holobiont viz results/monday --no-text --out monday.html")]
pub struct Args {
    /// The folder that `run` or `eval paper` wrote. The run may still be going
    run: PathBuf,
    /// The file to write. Left out, report.html in that folder
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leaves out the text of tasks, prompts and replies, for a report that you can pass on
    #[arg(long)]
    no_text: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = folder(&args.run)?;
    let out = args.out.clone().unwrap_or_else(|| folder.to_owned());
    let out = if out.is_dir() { out.join(REPORT) } else { out };
    ensure!(
        !out.exists() || is_report(&out),
        "{} exists and is not a report; remove it, or name another --out",
        out.display()
    );
    let unwritable = || format!("cannot write {}", out.display());
    let mut draft = tempfile::Builder::new();
    // Like any other new file, and not for its owner alone.
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    fs::create_dir_all(parent(&out)).with_context(unwritable)?;
    let mut file = BufWriter::new(draft.tempfile_in(parent(&out)).with_context(unwritable)?);

    let path = fs::canonicalize(folder)?;
    let title = path.file_name().unwrap_or_default().to_string_lossy();
    let written = write_report(folder, &title, !args.no_text, &mut file)?;
    file.flush().with_context(unwritable)?;
    file.into_inner()?.persist(&out).with_context(unwritable)?;
    for name in written.missing {
        terminal::note(format_args!(
            "note: the run has no {name}, so the report does without what that holds"
        ));
    }
    terminal::line(format_args!("Report of {}: {}", terminal::count(written.tasks, "task"), out.display()))
}

fn parent(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A run is named by its folder, or by its file of answers.
fn folder(run: &Path) -> Result<&Path> {
    let is_file = fs::metadata(run).with_context(|| format!("cannot read {}", run.display()))?.is_file();
    if is_file {
        ensure!(run.ends_with(ANSWERS), "{} is a file; name the folder that `run` wrote", run.display());
        return Ok(parent(run));
    }
    if !run.join(ANSWERS).exists() {
        let inside = fs::read_dir(run)?.filter_map(|entry| Some(entry.ok()?.path()));
        let mut runs: Vec<_> = inside.filter(|path| path.join(ANSWERS).exists()).collect();
        runs.sort();
        let names: Vec<_> = runs.iter().take(30).map(|path| format!("\n  {}", path.display())).collect();
        if !names.is_empty() {
            bail!("{} is not a run, but holds runs; name one of them:{}", run.display(), names.concat());
        }
    }
    Ok(run)
}
