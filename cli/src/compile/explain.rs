//! `cruller explain`: the compiler's remarks beside the lines of a kernel.

use std::process::ExitCode;

use anyhow::Result;
use cruller_pipeline::Explanation;
use cruller_program::{Code, Machine, Source};

use super::program::{self, Program};

/// The column of the remarks. A longer line has them beneath it.
const SOURCE_WIDTH: usize = 72;

/// Show which branches of a kernel diverge, how its accesses lie in memory, and what code it gets.
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    program: Program,
}

pub fn run(Arguments { program }: Arguments) -> Result<ExitCode> {
    program::deliver(None, move || {
        let (sources, module) = program.build()?;
        let texts = program.each_variant(&module, |variant| {
            Ok(render(variant.kernel, &cruller_pipeline::explain(&module.portable, variant)?, &sources))
        })?;
        Ok(texts.join("\n").into())
    })
}

fn summary(code: &Code) -> String {
    let machine = match &code.machine {
        Machine::Cpu(kernel) => {
            let [x, y, z] = kernel.tile;
            format!("tiles of {x}×{y}×{z} work-items in vectors of {}", code.sub_group_size)
        }
        Machine::Gen(kernel) => {
            format!("SIMD{}, {} bytes of spills for each thread", kernel.lanes, kernel.scratch_size)
        }
        Machine::Nvidia(kernel) => {
            let fused = kernel.others.iter().filter(|entry| entry.groups != [1; 3] || entry.range.is_some());
            let fused = fused.map(|entry| {
                let sides = |[x, y, z]: [u32; 3]| format!("{x}×{y}×{z}");
                let regrouped = entry.range.map_or_default(|range| format!(" of size {}", sides(range.local_size)));
                format!(" or {}{regrouped}", sides(entry.groups))
            });
            format!("blocks of 1{} work-groups", fused.collect::<String>())
        }
    };
    format!("{machine}; {} bytes of private and {} of local memory", code.private_size, code.local_size)
}

/// Lists each file from its first remark to its last.
fn render(kernel: &str, explanation: &Explanation, sources: &[Source]) -> String {
    let mut text = format!("kernel {kernel}: {}\n", summary(&explanation.code));
    for (file, remarks) in &explanation.remarks {
        let contents = sources.iter().find_map(|source| cruller_pipeline::read_file(source, file)).unwrap_or_default();
        let contents = String::from_utf8_lossy(&contents);
        let lines: Vec<_> = contents.lines().collect();
        text += &format!("\n{file}\n");
        let span =
            remarks.keys().next().zip(remarks.keys().last()).into_iter().flat_map(|(&first, &last)| first..=last);
        for number in span {
            let line = lines.get(number as usize - 1).map(|line| line.trim_end().replace('\t', "    "));
            if line.is_none() && !remarks.contains_key(&number) {
                continue;
            }
            let mut line = line.unwrap_or_default();
            let mut margin = format!("{number:5}");
            if line.chars().count() > SOURCE_WIDTH || !remarks.contains_key(&number) {
                text += format!("{margin}  {line}").trim_end();
                text.push('\n');
                (margin, line) = Default::default();
            }
            for remark in remarks.get(&number).into_iter().flatten() {
                text += &format!("{margin:5}  {line:SOURCE_WIDTH$}  ◂ {remark}\n");
                (margin, line) = Default::default();
            }
        }
    }
    text
}
