//! The tables of instruction sets and of other tools' names.

use std::{collections::BTreeSet, fmt::Debug};

use archwise::{ArchSpec, Environment, Os};

use crate::cores::{Core, Cores};
use crate::tsv::{Data, Row, Unique, block, few, lookup, option, slice, table, text, variant};

/// The set of `names`, and of all that they imply.
fn closure<'a>(rows: &'a [Row], names: Vec<&'a str>) -> String {
    let (mut found, mut pending) = (BTreeSet::new(), names);
    while let Some(name) = pending.pop() {
        if found.insert(name) {
            pending.extend(rows.iter().filter(|row| row.get("name") == name).flat_map(|row| row.list("implies")));
        }
    }
    let positions = (0..).zip(rows).filter(|(_, row)| found.contains(row.get("name"))).map(|(position, _)| position);
    format!("IsaSet::of(&{:?})", Vec::<u16>::from_iter(positions))
}

pub fn isa(data: &Data, cores: &Cores) -> String {
    let (rows, mut unique) = (data.rows("isa.tsv"), Unique::default());
    let names =
        |row: &Row| [row.get("name")].into_iter().chain(row.list("aliases")).map(String::from).collect::<Vec<_>>();
    let entry = |(position, row): (usize, &Row)| {
        names(row).iter().for_each(|name| unique.claim(row, format!("name `{name}`")));
        let kind = row.one_of("kind", &["core", "level", "profile", "extension", "abi"]);
        let is_listed = |name: &&str| rows.iter().any(|other| other.get("name") == *name);
        if let Some(missing) = [row.list("implies"), row.list("may_be")].concat().iter().find(|it| !is_listed(it)) {
            row.fail(format!("no row is named `{missing}`"));
        }
        if kind == "core" {
            cores.named(row, row.get("name"));
        }
        let position_of = |name| {
            let position = rows.iter().position(|other| other.get("name") == name);
            position.unwrap_or_else(|| row.fail(format!("no row is named `{name}`"))).to_string()
        };
        let ways = row.optional("same_as").into_iter().flat_map(|cell| cell.split(' '));
        format!(
            "IsaRow {{ position: {position}, name: {}, kind: IsaKind::{}, implies: {}, same_as: {}, may_be: {}, llvm: {} }}",
            text(row.get("name")),
            variant(kind),
            closure(&rows, row.list("implies")),
            few(ways.map(|way| few(way.split(',').map(position_of)))),
            closure(&rows, row.list("may_be")),
            option(row.optional("llvm").map(|cell| if cell == "=" {
                text(format!("+{}", row.get("name")))
            } else {
                text(cell)
            })),
        )
    };
    "use crate::tables::inline::{few, text};\nuse crate::tables::isa::{IsaKind, IsaRow, IsaSet};\n".to_owned()
        + &format!("\npub(crate) const ISA_COUNT: usize = {};\n", rows.len())
        + &table("ISAS", "IsaRow", rows.iter().enumerate().map(entry))
        + &lookup(
            "isa_named",
            "&'static IsaRow",
            (0..).zip(&rows).map(|(at, row)| (names(row), format!("&ISAS[{at}]"))),
        )
}

/// A system has no core of its own, and is parsed on this one.
const STAND_IN: &str = "x86_64";

fn is_system(row: &Row) -> bool {
    row.get("name").contains("{cpu}")
}

/// Its platform without gaps, as it can be parsed.
fn platform_of(row: &Row) -> String {
    match row.get("platform").replace("{version}", "").replace("{os}", "") {
        system if is_system(row) => format!("{STAND_IN}-{system}"),
        platform => platform.strip_prefix('=').map_or(platform.clone(), |rest| format!("{}{rest}", row.get("name"))),
    }
}

fn core_of<'a>(row: &Row, cores: &'a Cores) -> Option<&'a Core> {
    let platform = platform_of(row);
    let name = platform.split(['-', ',']).next().filter(|_| !is_system(row))?;
    Some(cores.by_any_name(name).unwrap_or_else(|| row.fail(format!("no core is named `{name}`"))))
}

/// The first of the platforms in `text`, as its triple and its keys.
fn first_platform(text: &str) -> (&str, Vec<&str>) {
    let mut items = text.split(' ').next().unwrap().split(',');
    (items.next().unwrap(), items.collect())
}

/// The OS and environment of `triple`, which do not depend on its core.
fn system_of(triple: &str) -> [String; 2] {
    fn component<T: Debug + PartialEq>(kind: &str, own: Option<&T>, mut listed: impl Iterator<Item = T>) -> String {
        match own {
            None => "Component::Open".into(),
            Some(own) if listed.any(|it| it == *own) => format!("Component::Listed({kind}::{own:?})"),
            Some(_) => "Component::Unlisted".into(),
        }
    }
    let components = triple.split_once('-').map_or("", |(_, components)| components);
    let spec: ArchSpec = format!("{STAND_IN}-{components}").parse().unwrap();
    [component("Os", spec.os(), Os::all()), component("Environment", spec.environment(), Environment::all())]
}

pub fn names(data: &Data, cores: &Cores) -> String {
    let (rows, mut unique) = (data.rows("names.tsv"), Unique::default());
    let mut entry = |position: usize, rows: &[Row]| {
        let row = &rows[position];
        let (name, scheme) = (row.get("name"), row.get("scheme"));
        let usage = row.one_of("use", &["both", "in", "out", "own", "cpu", "cpu-in", "cpu-own"]);
        let (is_cpu, usage) =
            usage.strip_prefix("cpu").map_or((false, usage), |it| (true, it.strip_prefix('-').unwrap_or("both")));
        if usage != "out" {
            unique.claim(row, format!("name `{name}` in {scheme}"));
        }
        let is_listed = |cpu: &&str| rows.iter().any(|it| it.get("name") == *cpu);
        if let Some(missing) = row.list("cpus").iter().find(|cpu| !is_listed(cpu)) {
            row.fail(format!("no CPU is named `{missing}`"));
        }
        let cpus = (0..rows.len()).filter(|at| row.list("cpus").contains(&rows[*at].get("name")));
        let platform = platform_of(row);
        let (triple, keys) = first_platform(&platform);
        // A CPU takes its C library from the system that it fills.
        let [os, environment] = system_of(if is_cpu { STAND_IN } else { triple });
        format!(
            "NameRow {{ position: {position}, name: {}, platform: {}, core: {}, level: {}, os: {os}, environment: {environment}, cpus: {}, is_cpu: {is_cpu}, usage: Usage::{}, numbers: {}, states_version: {} }}",
            text(name),
            text(&platform),
            option(core_of(row, cores).map(|core| &core.path)),
            option(keys.iter().find_map(|key| key.strip_prefix("isa=")).map(text)),
            few(cpus.map(|at| at.to_string())),
            variant(usage),
            row.optional_number("numbers").unwrap_or(0),
            row.get("platform").contains("{version}"),
        )
    };
    let mut out = "use crate::tables::inline::{few, text};\nuse crate::tables::platforms::{Component, NameRow, Names, Usage, index_names};\n".to_owned();
    out += "use crate::{Core, Environment, Machine, Os};\n";
    for rows in rows.chunk_by(|left, right| left.get("scheme") == right.get("scheme")) {
        let scheme = rows[0].get("scheme").to_uppercase();
        out += &block(
            &format!("static {scheme}_ROWS: &[NameRow] = &["),
            (0..rows.len()).map(|position| entry(position, rows)),
            "];",
        );
        let positions = |is_wanted: &dyn Fn(&Row) -> bool| {
            Vec::<u16>::from_iter((0..).zip(rows).filter(|(_, row)| is_wanted(row)).map(|(position, _)| position))
        };
        let machine_of = |row: &Row| core_of(row, cores).map(|core| core.row.get("machine"));
        let by_machine = BTreeSet::from_iter(rows.iter().filter_map(machine_of)).into_iter().map(|machine| {
            format!("(Machine::{machine}, &{:?})", positions(&|row| machine_of(row).is_none_or(|own| own == machine)))
        });
        out += &format!(
            "pub(crate) static {scheme}: Names = Names {{ rows: {scheme}_ROWS, patterns: &{:?}, by_machine: {}, by_name: &index_names::<{}>({scheme}_ROWS) }};\n",
            positions(&|row| row.get("name").contains('{')),
            slice(by_machine),
            2 * rows.len(),
        );
    }
    out
}
