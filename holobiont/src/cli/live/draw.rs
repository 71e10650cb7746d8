//! Lays the board out for a terminal of any size. Colours are the terminal's own, and only repeat the text.

use std::collections::BTreeMap;
use std::time::Duration;

use holobiont::{ModelStatus, Phase};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, Cell, Row, Table};

use super::board::{Board, Entry, Glance};
use crate::cli::terminal::{cost, count, label};

/// From this width on, panels stand side by side.
const WIDE: u16 = 76;

pub fn view(frame: &mut Frame, board: &Board) {
    let head = head(board, frame.area().width);
    let [top, body] = Layout::vertical([Length(head.len() as u16), Fill(1)]).areas(frame.area());
    frame.render_widget(Text::from(head), top);
    let Some(colony) = &board.colony else { return latest(board).draw(frame, body) };
    let (trails, walls) = (trails(colony), firewalls(&colony.status.models));
    if body.width >= WIDE {
        let [left, right] = Layout::horizontal([Fill(1), Fill(1)]).spacing(2).areas(body);
        stack(frame, left, [walls], trails);
        // A fixed division, so that nothing jumps as swarms come and go.
        let [upper, lower] = Layout::vertical([Fill(1), Fill(1)]).areas(right);
        running(board).draw(frame, upper);
        latest(board).draw(frame, lower);
    } else {
        stack(frame, body, [trails, walls, running(board)], latest(board));
    }
}

/// Shares `area` fairly among the panels that it has room for. What they do not need goes to `last`.
fn stack<const N: usize>(frame: &mut Frame, mut area: Rect, panels: [Panel; N], last: Panel) {
    for (place, panel) in panels.into_iter().enumerate() {
        let share = (area.height / (N + 1 - place) as u16).max(3);
        let [own, rest] = Layout::vertical([Length(share.min(panel.height())), Fill(1)]).areas(area);
        panel.draw(frame, own);
        area = rest;
    }
    last.draw(frame, area);
}

fn head(board: &Board, width: u16) -> Vec<Line<'static>> {
    let share = board.done as f64 / board.total.max(1) as f64;
    let left = board.time_left().map(|left| format!(", {} left", clock(left))).unwrap_or_default();
    let tally = format!(" {}/{}", board.done, board.total);
    let time = format!("  {}{left}", clock(board.started.elapsed()));
    let room = usize::from(width).saturating_sub(tally.len() + time.len());
    let [done, to_do] = bar(share, room, Color::Yellow);
    let mut figures = vec![match board.scores {
        (_, 0) => "nothing scored yet".dim(),
        (sum, scored) => format!("quality {:.2}", sum / scored as f64).bold(),
    }];
    figures.extend((board.failed > 0).then(|| format!("  {} failed", board.failed).red()));
    let mut lines = vec![
        Line::from(vec!["holobiont  ".yellow(), board.title.clone().bold()]),
        Line::from(vec![done, to_do, tally.bold(), time.dim()]),
    ];
    if let Some(colony) = &board.colony {
        lines.push(field("Spend", width, spend(board, colony)));
        lines.push(field("Queen", width, queen(colony)));
    }
    lines.push(field("Score", width, figures));
    lines
}

/// Leaves out the parts that do not fit, since half a number is another number.
fn field(name: &'static str, width: u16, value: Vec<Span<'static>>) -> Line<'static> {
    let mut line = Line::from_iter([name.dim(), "  ".into()].into_iter().chain(value));
    while line.width() > width.into() {
        line.spans.pop();
    }
    line
}

fn spend(board: &Board, Glance { status, budget, .. }: &Glance) -> Vec<Span<'static>> {
    let of = |cap: Option<u64>| cap.map(|cap| format!(" of {cap}")).unwrap_or_default();
    let money = match (status.priced, budget.cost) {
        (true, Some(cap)) => format!("{} of {}", cost(status.spent.cost, true), cost(cap, true)),
        (true, None) => cost(status.spent.cost, true),
        (false, _) => format!("cost {}", cost(board.cost, false)),
    };
    let calls = format!("  calls {}{}", status.spent.calls, of(budget.calls));
    vec![money.bold(), calls.into(), format!("  tokens {}{}", status.spent.tokens, of(budget.tokens)).into()]
}

fn queen(Glance { status, .. }: &Glance) -> Vec<Span<'static>> {
    let name = status.queen.as_deref().map_or("interregnum".red(), |name| label(name).green());
    let phase = if status.phase == Phase::Nomadic { "nomadic" } else { "statary" };
    vec![name.bold(), format!("  {phase}  {}", count(status.successions, "succession")).into()]
}

struct Panel {
    title: String,
    rows: Vec<Vec<Line<'static>>>,
    /// The column that takes the width which the others leave.
    flexible: usize,
}

impl Panel {
    fn height(&self) -> u16 {
        u16::try_from(self.rows.len().max(1) + 2).unwrap_or(u16::MAX)
    }

    fn draw(mut self, frame: &mut Frame, area: Rect) {
        // A line of air above the title, where there is room for it.
        let air = u16::from(area.height > 4 || area.height >= self.height());
        let [_, area] = Layout::vertical([Length(air), Fill(1)]).areas(area);
        let room = usize::from(area.height.saturating_sub(1));
        if room == 0 {
            return;
        }
        self.rows.truncate(room);
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths = (0..columns).map(|column| {
            let widest = self.rows.iter().filter_map(|row| row.get(column)).map(Line::width).max();
            let most = usize::from(area.width) * 2 / 5;
            if column == self.flexible { Fill(1) } else { Length(widest.unwrap_or(0).min(most) as u16) }
        });
        let widths: Vec<_> = widths.collect();
        let block = Block::new().borders(Borders::TOP).border_style(Color::DarkGray);
        let title = format!("{} ", self.title).fg(Color::Reset).bold();
        let rows = self.rows.into_iter().map(|row| Row::new(row.into_iter().map(Cell::from)));
        frame.render_widget(Table::new(rows, widths).block(block.title(title)), area);
    }
}

/// Each type's strongest species, and the runner-up.
fn trails(colony: &Glance) -> Panel {
    let row = |(task_type, trails): (&holobiont::Text, &BTreeMap<holobiont::Text, f64>)| {
        let mut ranked: Vec<_> = trails.iter().filter(|(_, tau)| **tau > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let (best, tau) = ranked.first()?;
        let next = ranked.get(1).map(|(name, tau)| format!("{} {tau:.2}", label(name))).unwrap_or_default();
        let strength =
            Line::from_iter(bar(**tau, 6, Color::Yellow).into_iter().chain([format!(" {tau:.2}").into()]));
        Some(vec![label(task_type).into(), label(best).bold().into(), strength, next.dim().into()])
    };
    let rows: Vec<_> = colony.trails.iter().filter_map(row).collect();
    Panel { title: format!("Trails: {}", count(rows.len(), "type")), rows, flexible: 3 }
}

fn firewalls(models: &[ModelStatus]) -> Panel {
    let row = |model: &ModelStatus| {
        let state = match (&model.down, model.cooling_ms, model.waiting) {
            (Some(error), ..) => format!("down: {}", label(&error.message)).red(),
            (None, 1.., _) => format!("cooling {} s", model.cooling_ms.div_ceil(1000)).yellow(),
            (None, 0, 1..) => format!("{} waiting", model.waiting).into(),
            (None, 0, 0) => "open".dim(),
        };
        let load = bar(f64::from(model.in_flight) / f64::from(model.window.max(1)), 6, Color::Cyan);
        let load = load.into_iter().chain([format!(" {}/{}", model.in_flight, model.window).into()]);
        vec![label(&model.name).into(), Line::from_iter(load), state.into()]
    };
    Panel { title: "Firewalls".into(), rows: models.iter().map(row).collect(), flexible: 2 }
}

fn running(board: &Board) -> Panel {
    let queued = board.colony.as_ref().map(|colony| colony.status.queued).filter(|queued| *queued > 0);
    let waiting = queued.map(|queued| format!(", {queued} waiting")).unwrap_or_default();
    let rows = board.running.values().take(usize::from(u8::MAX)).map(|swarm| {
        let who = Line::from(vec![swarm.name.clone().cyan(), format!(" {}", swarm.role).dim()]);
        vec![swarm.task_type.clone().into(), who, clock(swarm.since.elapsed()).dim().into()]
    });
    Panel {
        title: format!("Running: {}{waiting}", count(board.running.len(), "swarm")),
        rows: rows.collect(),
        flexible: 1,
    }
}

fn latest(board: &Board) -> Panel {
    let line = |entry: &Entry| match entry {
        Entry::News(text) => Line::from(vec!["• ".yellow(), text.replace('\t', " ").yellow()]),
        Entry::Task { id, task_type, result, quality, failed } => {
            let mark = match quality {
                _ if *failed => "✗ ".red(),
                Some(quality) if *quality >= 0.5 => "✓ ".green(),
                Some(_) => "✗ ".into(),
                None => "· ".dim(),
            };
            Line::from(vec![
                mark,
                format!("{id} ").into(),
                result.clone().into(),
                format!(" {task_type}").dim(),
            ])
        }
    };
    Panel {
        title: "Latest".into(),
        rows: board.latest.iter().map(|entry| vec![line(entry)]).collect(),
        flexible: 0,
    }
}

fn bar(share: f64, width: usize, colour: Color) -> [Span<'static>; 2] {
    let filled = (share.clamp(0.0, 1.0) * width as f64).round() as usize;
    ["━".repeat(filled).fg(colour), "─".repeat(width - filled).dark_gray()]
}

fn clock(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        seconds => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}
