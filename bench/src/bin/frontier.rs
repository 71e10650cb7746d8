//! Draws cost against quality as SVG: each arm alone, and the router learning from cold under several goals.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use holobiont_core::eval::{Policy, Replay, Scenario};
use holobiont_files::outcomes::{self, Outcomes};

const COST_WEIGHTS: [f64; 5] = [0.0, 0.05, 0.15, 0.3, 0.6];
const PANEL: (f64, f64) = (400.0, 290.0);
const PLOT: (f64, f64) = (310.0, 200.0);

#[derive(Parser)]
struct Args {
    /// Outcome files, a panel for each.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[arg(long, default_value_t = 10)]
    seeds: u64,
}

/// A mean cost and a mean quality.
type Point = (f64, f64);

fn alone(data: &Outcomes, arm: usize) -> Point {
    let seen: Vec<_> = data.tasks.iter().filter_map(|task| task.outcome(arm)).collect();
    let (cost, quality) = (seen.iter().filter_map(|one| one.cost), seen.iter().map(|one| one.quality));
    (cost.sum::<f64>() / seen.len() as f64, quality.sum::<f64>() / seen.len() as f64)
}

/// With no cost weight, the default goal.
fn routed(data: &Outcomes, cost_weight: Option<f64>, seeds: u64) -> Result<Point> {
    let mut replay = Replay::new(data, Scenario::Full, cost_weight.unwrap_or(0.0))?;
    if cost_weight.is_none() {
        replay.routing = Default::default();
    }
    let score = replay.score(Policy::Adaptive, seeds)?;
    Ok((score.cost, score.quality))
}

fn panel(title: &str, arms: &[Point], weighted: &[Point], default: Point) {
    let all = || arms.iter().chain(weighted).chain([&default]);
    let dearest = arms.iter().map(|arm| arm.0).fold(f64::MIN_POSITIVE, f64::max);
    let low = (all().map(|point| point.1).fold(1.0, f64::min) * 10.0).floor() as u8;
    let high = (all().map(|point| point.1).fold(0.0, f64::max) * 10.0).floor() as u8 + 1;
    let height = |tenths: f64| PLOT.1 * (f64::from(high) - tenths) / f64::from(high - low);
    let at = |point: &Point| (PLOT.0 * point.0 / dearest, height(10.0 * point.1));
    println!(r#"<text y="-12" font-weight="bold">{}</text>"#, title.replace(['<', '&'], " "));
    for tenths in (low..=high).map(f64::from) {
        let (y, quality) = (height(tenths), tenths / 10.0);
        println!(r##"<path d="M0 {y:.1}h{}" stroke="#ddd"/>"##, PLOT.0);
        println!(r#"<text x="-8" y="{:.1}" text-anchor="end">{quality:.1}</text>"#, y + 4.0);
    }
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        println!(r#"<text x="{}" y="{}" text-anchor="middle">{share}</text>"#, PLOT.0 * share, PLOT.1 + 16.0);
    }
    println!(r#"<text x="155" y="234" text-anchor="middle">mean cost ÷ the dearest arm's</text>"#);
    println!(r#"<text transform="translate(-38 100) rotate(-90)" text-anchor="middle">mean quality</text>"#);
    let line: Vec<_> = weighted.iter().map(at).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    println!(r##"<polyline points="{}" fill="none" stroke="#0072b2" stroke-width="2"/>"##, line.join(" "));
    for (points, radius, colour) in [(arms, 4, "#888"), (weighted, 3, "#0072b2"), (&[default], 5, "#e69f00")]
    {
        for (x, y) in points.iter().map(at) {
            println!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{colour}"/>"#);
        }
    }
}

fn main() -> Result<()> {
    let Args { files, seeds } = Args::parse();
    let (width, height) = (2.0 * PANEL.0, PANEL.1 * files.len().div_ceil(2) as f64 + 30.0);
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
    );
    println!(r#"<rect width="100%" height="100%" fill="white"/>"#);
    let legend = [
        ("#888", "one arm alone"),
        ("#0072b2", "router, cost weights 0 to 0.6"),
        ("#e69f00", "router, default goal"),
    ];
    for (x, (colour, label)) in (60..).step_by(240).zip(legend) {
        println!(
            r#"<circle cx="{x}" cy="18" r="4" fill="{colour}"/><text x="{}" y="22">{label}</text>"#,
            x + 10
        );
    }
    for (at, file) in files.iter().enumerate() {
        let data = outcomes::read(file)?;
        let title = file.file_prefix().context("a file needs a name")?.to_string_lossy();
        let arms: Vec<_> = (0..data.arms.len()).map(|arm| alone(&data, arm)).collect();
        let weighted: Result<Vec<_>> =
            COST_WEIGHTS.iter().map(|&weight| routed(&data, Some(weight), seeds)).collect();
        let default = routed(&data, None, seeds)?;
        let best = arms.iter().max_by(|a, b| a.1.total_cmp(&b.1)).context("a file needs an arm")?;
        let (quality, cost) = (100.0 * default.1 / best.1, 100.0 * default.0 / best.0);
        eprintln!(
            "{title}: the default goal has {quality:.1}% of the best arm's quality at {cost:.0}% of its cost"
        );
        let (x, y) = (60.0 + PANEL.0 * (at % 2) as f64, 66.0 + PANEL.1 * (at / 2) as f64);
        println!(r#"<g transform="translate({x} {y})">"#);
        panel(&title, &arms, &weighted?, default);
        println!("</g>");
    }
    println!("</svg>");
    Ok(())
}
