//! The same picture as `newton.cl` makes, computed on the host.

pub const MAX_STEPS: i32 = 28;
pub const CLOSE_ENOUGH: f32 = 1e-6;
pub const VIEW_HEIGHT: f32 = 2.4;

/// Red, green, blue and alpha.
pub type Pixel = [u8; 4];

pub fn picture(width: usize, height: usize) -> Vec<Pixel> {
    let coordinate =
        |index: usize, size: usize| (index as f32 + 0.5 - 0.5 * size as f32) * (VIEW_HEIGHT / height as f32);
    (0..height).flat_map(|y| (0..width).map(move |x| pixel(coordinate(x, width), coordinate(y, height)))).collect()
}

fn pixel(mut x: f32, mut y: f32) -> Pixel {
    let mut steps = 0;
    while steps < MAX_STEPS {
        let (square_x, square_y) = (x * x - y * y, 2.0 * x * y);
        let norm = square_x * square_x + square_y * square_y;
        let (next_x, next_y) = ((2.0 * x + square_x / norm) / 3.0, (2.0 * y - square_y / norm) / 3.0);
        let moved = (next_x - x).powi(2) + (next_y - y).powi(2);
        (x, y) = (next_x, next_y);
        if moved < CLOSE_ENOUGH {
            break;
        }
        steps += 1;
    }
    let hue = match (x > 0.0, y > 0.0) {
        (true, _) => [255, 176, 59],
        (false, true) => [64, 196, 208],
        (false, false) => [222, 84, 138],
    };
    let [red, green, blue] = hue.map(|channel| (channel * (MAX_STEPS - steps) / MAX_STEPS) as u8);
    [red, green, blue, u8::MAX]
}
