use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, terminal};

/// Prints a script that completes the commands and options in your shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  source <(holobiont completions bash)
  holobiont completions fish > ~/.config/fish/completions/holobiont.fish";

pub fn run(args: &Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "holobiont", &mut script);
    terminal::print(String::from_utf8(script)?)
}
