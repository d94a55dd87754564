//! What the host's processor is and has.

use std::fs;
use std::io::{BufRead, BufReader};
use std::num::NonZero;
use std::path::Path;

use cruller_program::{Simd, Target, cpu};
use cruller_runtime::device::{DeviceInfo, DeviceKind, ImageSupport, Svm};
use cruller_runtime::{process, settings};
use raw_cpuid::CpuId;

const LOCAL_MEMORY_SIZE: u32 = 256 << 10;
const MAX_THREADS: u32 = 4096;
const CACHE_LINE: u32 = 64;

/// Describes the processor, as far as the affinity mask, the control group and the settings let us use it.
pub fn host() -> Option<DeviceInfo> {
    let simd = simd(Simd::host()?);
    let cpuid = CpuId::new();
    let vendor = cpuid.get_vendor_info().map_or_default(|vendor| vendor.as_str().to_owned());
    let threads = process::cores() as u32;
    let memory_size = settings::limit_memory(memory_size());
    Some(DeviceInfo {
        name: cpuid
            .get_processor_brand_string()
            .map_or("x86-64 processor".into(), |brand| brand.as_str().trim().into()),
        vendor_id: match vendor.as_str() {
            "GenuineIntel" => 0x8086,
            "AuthenticAMD" => 0x1022,
            _ => 0,
        },
        vendor,
        kind: DeviceKind::Cpu,
        target: Target::Cpu(simd),
        compute_units: settings::read("CRULLER_THREADS").map_or(threads, NonZero::<u32>::get).min(MAX_THREADS),
        divisible: true,
        clock_mhz: clock_mhz().unwrap_or(0),
        timer_resolution: 1,
        memory_size,
        max_allocation: memory_size / 2,
        cache_size: cache_size(),
        cache_line: CACHE_LINE,
        unified_memory: true,
        shares_dma_bufs: false,
        local_memory_size: LOCAL_MEMORY_SIZE,
        max_group_size: cpu::MAX_GROUP_SIZE,
        svm: Svm::System,
        images: Some(ImageSupport::software()),
        nvidia: None,
    })
}

fn simd(best: Simd) -> Simd {
    let wanted = settings::read("CRULLER_SIMD").unwrap_or(best);
    if wanted > best {
        settings::report(format_args!("ignoring CRULLER_SIMD={wanted}: this processor has only {best}"));
    }
    wanted.min(best)
}

fn configured(name: libc::c_int) -> u64 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}

fn cache_size() -> u64 {
    let caches = CpuId::new().get_cache_parameters().into_iter().flatten();
    let sizes = caches.map(|cache| {
        cache.sets() * cache.associativity() * cache.physical_line_partitions() * cache.coherency_line_size()
    });
    sizes.max().unwrap_or(0) as u64
}

/// The machine's memory, or the least limit of the control groups around the process.
fn memory_size() -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let limits =
        group.ancestors().filter_map(|group| number(Path::new("/sys/fs/cgroup").join(group).join("memory.max")));
    limits.fold(configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE), u64::min)
}

fn clock_mhz() -> Option<u32> {
    let highest =
        number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq").map(|kilohertz| (kilohertz / 1000) as u32);
    // Virtual machines have no frequency driver.
    highest.or_else(|| {
        let mut lines = BufReader::new(fs::File::open("/proc/cpuinfo").ok()?).lines().map_while(Result::ok);
        let line = lines.find(|line| line.starts_with("cpu MHz"))?;
        line.split_once(':')?.1.trim().parse().ok().map(|megahertz: f32| megahertz as u32)
    })
}

fn number(path: impl AsRef<Path>) -> Option<u64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}
