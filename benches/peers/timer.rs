//! Runs criterion, and turns its samples into a table.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, path::PathBuf};

use criterion::{Bencher, Criterion, SamplingMode};
use serde_json::Value;

use crate::support::Run;

pub struct Measure {
    name: String,
    nanoseconds: f64,
    peak_kilobytes: Option<u64>,
}

impl Measure {
    fn median(name: &str, mut times: Vec<Duration>) -> Self {
        times.sort();
        Self { name: name.into(), nanoseconds: times[times.len() / 2].as_nanos() as f64, peak_kilobytes: None }
    }

    fn cell(&self) -> String {
        let memory = self.peak_kilobytes.map(|peak| format!(", {:.1} MB", peak as f64 * 1.024e-3)).unwrap_or_default();
        let time = Duration::from_nanos(self.nanoseconds.round() as u64);
        format!("{}: {time:.digits$?}{memory}", self.name, digits = usize::from(time.as_micros() > 0))
    }
}

pub struct Timer {
    criterion: Criterion,
    /// For inputs, and for criterion's results.
    pub folder: PathBuf,
    filter: String,
    rows: Vec<String>,
}

impl Timer {
    pub fn new() -> Self {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("bench");
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        let criterion = Criterion::default().output_directory(&folder).sample_size(50);
        let criterion = criterion.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(4));
        let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
        Self { criterion, folder, filter, rows: Vec::new() }
    }

    pub fn wants(&self, work: &str) -> bool {
        work.contains(&self.filter)
    }

    pub fn function(&mut self, work: &str, name: &str, routine: impl FnMut(&mut Bencher)) -> Measure {
        let id = format!("{work}-{name}").to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.criterion.benchmark_group("time").sampling_mode(SamplingMode::Flat).bench_function(&id, routine);
        let file = fs::read(self.folder.join("time").join(&id).join("new/sample.json")).unwrap();
        let samples: Value = serde_json::from_slice(&file).unwrap();
        let column = |key: &str| samples[key].as_array().unwrap().iter().map(|number| number.as_f64().unwrap());
        // Other work on the machine only ever adds time, so the fastest sample is the steadiest.
        let nanoseconds =
            column("times").zip(column("iters")).map(|(time, count)| time / count).fold(f64::MAX, f64::min);
        Measure { name: name.into(), nanoseconds, peak_kilobytes: None }
    }

    /// A whole run of a program, with its output thrown away, and its peak resident memory by GNU time.
    pub fn program(&mut self, work: &str, name: &str, command: &mut Command) -> Measure {
        let peak_kilobytes = Some(peak_kilobytes(command));
        let mut run = whole_run(command);
        let measure = self.function(work, name, |bencher| bencher.iter(&mut run));
        Measure { peak_kilobytes, ..measure }
    }

    /// [`Self::program`] for one that criterion's 50 samples would take minutes over. It is the fastest of three runs.
    pub fn slow_program(&mut self, work: &str, name: &str, command: &mut Command) -> Measure {
        eprintln!("{work}: {name}");
        let peak_kilobytes = Some(peak_kilobytes(command));
        let time = |_| {
            let start = Instant::now();
            command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
            start.elapsed().as_nanos() as f64
        };
        Measure { name: name.into(), nanoseconds: (0..3).map(time).fold(f64::MAX, f64::min), peak_kilobytes }
    }

    /// A row for two routines that run turn and turn about, so that the machine's drift is the same for both. Each time
    /// is the median of `rounds` runs.
    pub fn in_turn(&mut self, work: &str, rounds: usize, first: (&str, impl FnMut()), second: (&str, impl FnMut())) {
        eprintln!("{work}");
        let ((first_name, mut first), (second_name, mut second)) = (first, second);
        let (first_times, second_times) = (0..rounds).map(|_| (time_of(&mut first), time_of(&mut second))).unzip();
        self.row(work, &Measure::median(first_name, first_times), &Measure::median(second_name, second_times));
    }

    /// A row whose ratio is the second time over the first.
    pub fn row(&mut self, work: &str, first: &Measure, second: &Measure) {
        let ratio = second.nanoseconds / first.nanoseconds;
        self.rows.push(format!("| {work} | {} | {} | {ratio:.1} |", first.cell(), second.cell()));
    }

    pub fn print(&self) {
        println!("| Work | First | Second | Ratio |\n|---|---|---|---|\n{}", self.rows.join("\n"));
    }
}

fn time_of(routine: impl FnOnce()) -> Duration {
    let start = Instant::now();
    routine();
    start.elapsed()
}

/// Runs a program to its end, with its output thrown away.
pub fn whole_run(command: &mut Command) -> impl FnMut() {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    || assert!(command.status().unwrap().success())
}

fn peak_kilobytes(command: &Command) -> u64 {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    Run::of(&mut timed).stderr.lines().last().unwrap().parse().unwrap()
}
