//! What the kernels of `checks.cl` must give.

pub const SOURCE: &str = include_str!("checks.cl");

/// The work-items of a group, and the width and height of the image, as the kernels have them.
pub const GROUP: u32 = 64;
pub const SIDE: u32 = 16;

/// The work-items of a launch: one for each pixel.
pub const ITEMS: u32 = SIDE * SIDE;

pub struct Check {
    pub name: &'static str,
    /// These run one after the other.
    pub kernels: &'static [&'static str],
    /// The result of a work-item.
    pub expected: fn(u32) -> u32,
}

pub const CHECKS: [Check; 7] = [
    Check { name: "arithmetic", kernels: &["arithmetic"], expected: arithmetic },
    Check { name: "divergence", kernels: &["divergence"], expected: divergence },
    Check { name: "private memory", kernels: &["private_memory"], expected: private_memory },
    Check { name: "local memory", kernels: &["local_memory"], expected: |id| seed(id).wrapping_add(seed(id) % 64) },
    Check { name: "barriers", kernels: &["barriers"], expected: group_sum },
    Check { name: "atomics", kernels: &["atomics"], expected: atomics },
    Check {
        name: "images",
        kernels: &["paint", "sample"],
        expected: |id| if id % SIDE + 1 < SIDE { seed(id + 1) } else { 0 },
    },
];

/// What a work-item starts with.
pub fn seed(id: u32) -> u32 {
    (id + 1).wrapping_mul(0x9e37_79b1)
}

fn arithmetic(id: u32) -> u32 {
    let x = seed(id);
    let terms =
        [((u64::from(x) * 0x9e37_79b9) >> 29) as u32, x / (x % 97 + 1), (x as i32 >> 7) as u32, (x & 0xfff) * 2 + 4];
    terms.into_iter().fold(0, u32::wrapping_add)
}

fn divergence(id: u32) -> u32 {
    let (mut x, mut steps) = (seed(id) % 1000 + 1, 0);
    while x != 1 && steps < 100 {
        x = if x.is_multiple_of(2) { x / 2 } else { 3 * x + 1 };
        steps += 1;
    }
    x * 256 + steps
}

fn private_memory(id: u32) -> u32 {
    let x = seed(id);
    ((x / 200 % 200 + 200 - x % 200) % 200) ^ x
}

fn group_sum(id: u32) -> u32 {
    let first = id / GROUP * GROUP;
    (first..first + GROUP).map(seed).fold(0, u32::wrapping_add)
}

fn atomics(id: u32) -> u32 {
    seed(id).wrapping_add(if id < 4 { ITEMS / 4 * GROUP } else { 0 })
}
