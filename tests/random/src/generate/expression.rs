//! Expressions. Each has exactly the type that is asked for, and can be the operand of a cast.

use super::scope::{Object, Scope};
use super::types::{Scalar, Type};
use super::{Features, Generator};
use crate::marks::mark;

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    pub(super) fn expression(&self, scope: &Scope, ty: Type, depth: u32) -> String {
        let operand = || self.expression(scope, ty, depth - 1);
        let text = match self.dice.roll(..12) {
            _ if depth == 0 => self.leaf(scope, ty, 0),
            0..3 => self.leaf(scope, ty, depth),
            3 => {
                let from = self.any_type();
                self.convert(&from.tamed(&self.expression(scope, from, depth - 1)), from, ty)
            }
            4 if ty.width > 1 => {
                format!(
                    "({} {} {} ? {} : {})",
                    operand(),
                    self.dice.pick(&COMPARISONS),
                    operand(),
                    operand(),
                    operand()
                )
            }
            4 => format!("({ty})({} ? {} : {})", self.condition(scope, depth - 1), operand(), operand()),
            _ if ty.is_float() => self.float_operation(ty, &operand),
            _ => self.integer_operation(ty, &operand),
        };
        mark(&format!("({ty})1"), &text)
    }

    /// An expression that may be stored.
    pub(super) fn value(&self, scope: &Scope, ty: Type) -> String {
        ty.tamed(&self.expression(scope, ty, self.dice.pick(&[0, 1, 1, 2, 2, 3]).min(if ty.width > 4 { 1 } else { 3 })))
    }

    pub(super) fn condition(&self, scope: &Scope, depth: u32) -> String {
        let text = match self.dice.roll(..8) {
            0 if depth > 0 => {
                let [a, b] = [0, 1].map(|_| self.condition(scope, depth - 1));
                format!("({a} {} {b})", self.dice.pick(&["&&", "||"]))
            }
            1..5 if self.has(Features::DATA_FLOW) => {
                let ty = self.any_type();
                let [a, b] = [0, 1].map(|_| self.expression(scope, ty, depth.min(1)));
                let vote = if ty.width > 1 { self.dice.pick(&["any", "all"]) } else { "" };
                format!("{vote}({a} {} {b})", self.dice.pick(&COMPARISONS[..5]))
            }
            _ => self.test_of_ids(scope, false),
        };
        mark("1", &text)
    }

    pub(super) fn constant(&self, ty: Type) -> String {
        let (bits, scalar) = (8 * ty.scalar.size(), ty.scalar);
        let power = 1_u64 << self.dice.pick(&[self.dice.roll(..bits), bits - 1]);
        let number = match self.dice.roll(..6) {
            _ if ty.is_float() => format!("{}.{}f", self.dice.roll(..40) as i64 - 20, self.dice.pick(&[0, 5, 1, 37])),
            0 => format!("{power:#x}UL"),
            1 => format!("{:#x}UL", power - 1),
            2 => format!("{:#x}UL", self.dice.roll(..) >> (64 - bits)),
            _ => (self.dice.roll(..24) as i64 - 4).to_string(),
        };
        if ty.width == 1 { format!("({ty}){number}") } else { format!("({ty})(({scalar}){number})") }
    }

    fn leaf(&self, scope: &Scope, ty: Type, depth: u32) -> String {
        match (self.dice.roll(..8), self.dice.any(scope.objects.iter())) {
            (0, _) => self.constant(ty),
            (1, _) | (_, None) => {
                self.convert(&format!("(int){}", self.pattern(scope, false).text), Scalar::Int.times(1), ty)
            }
            (_, Some(object)) => {
                let (text, from) = self.read(scope, object, depth);
                self.convert(&text, from, ty)
            }
        }
    }

    /// Reads some of an object, and gives the type of that.
    pub(super) fn read(&self, scope: &Scope, object: &Object, depth: u32) -> (String, Type) {
        if let Some((width, operands)) = self.vector_access(scope, object) {
            return (format!("vload{width}({operands})"), object.ty.scalar.times(width));
        }
        if object.count > 1 && self.dice.one_in(4) {
            let (index, test) = self.guarded_index(scope, object.count);
            return (
                format!("({})({test} ? {} : {})", object.ty, object.at(&index), self.constant(object.ty)),
                object.ty,
            );
        }
        (object.at(&self.index(scope, object.count, depth)), object.ty)
    }

    /// At times, a width and the last two operands for `vloadn` or `vstoren` on an object.
    pub(super) fn vector_access(&self, scope: &Scope, object: &Object) -> Option<(u64, String)> {
        let width = self.dice.pick(&[2, 3, 3, 4, 4, 8, 16]);
        let is_possible =
            self.has(Features::VECTORS) && object.is_array && object.ty.width == 1 && width <= object.count;
        (is_possible && self.dice.one_in(2)).then(|| match self.dice.one_in(2) {
            true => (width, format!("0, &{}", object.at(&self.index(scope, object.count - width + 1, 0)))),
            false => {
                let start = object.at(&(object.count % width).to_string());
                (width, format!("{}, &{start}", self.index(scope, object.count / width, 0)))
            }
        })
    }

    /// A value as another type. A float must be tame, and stays so.
    pub(super) fn convert(&self, value: &str, from: Type, to: Type) -> String {
        if from.width > 1 && from.width != to.width {
            let lanes: String = (0..to.width).map(|_| format!("{:x}", self.dice.roll(..from.width))).collect();
            return self.convert(&format!("({value}).s{lanes}"), from.scalar.times(to.width), to);
        }
        let element = to.scalar.times(from.width);
        let converted = match (from.is_float(), to.is_float()) {
            _ if from == element => value.into(),
            (true, true) => format!("convert_{element}({value})"),
            (false, true) => {
                let scale =
                    if from.scalar.size() > 1 { format!("0x1p-{}f", 8 * from.scalar.size() - 13) } else { "1".into() };
                // Without the constant, a small number would be scaled towards underflow.
                let scaled = format!("(convert_{element}({value}) * ({element}){scale} + ({element})0.25f)");
                // A half may overflow on the way.
                if to.scalar == Scalar::Half {
                    format!("fmax(fmin({scaled}, ({element})99.0f), ({element})-99.0f)")
                } else {
                    scaled
                }
            }
            // Whatever comes of a number that does not fit, it must be the same in each variant.
            (true, false) if self.has(Features::ESTIMATES) && self.dice.one_in(2) => {
                format!("convert_{element}({value} * ({from})0x1p{}f)", self.dice.pick(&[0, 24, 56]))
            }
            (true, false) => {
                format!("convert_{element}_sat{}({value})", self.dice.pick(&["", "", "_rte", "_rtn", "_rtp"]))
            }
            (false, false) => format!("convert_{element}{}({value})", self.dice.pick(&["", "", "", "_sat"])),
        };
        if from.width == to.width { converted } else { format!("({to})({converted})") }
    }

    fn integer_operation(&self, ty: Type, operand: &dyn Fn() -> String) -> String {
        let second = || if self.dice.one_in(3) { self.constant(ty) } else { operand() };
        let text = match self.dice.roll(..16) {
            0..8 => {
                let sign = self.dice.pick(&["+", "+", "-", "*", "*", "&", "|", "^", "^", "<<"]);
                format!("{} {sign} {}", ty.wrapping(&operand()), ty.wrapping(&second()))
            }
            8 => format!("{} >> {}", operand(), second()),
            9 => {
                // One bit set and another clear make a divisor that is neither 0 nor -1.
                let (set, clear) = self.dice.pick(&[(1, 2), (2, 1), (4, 2)]);
                let divisor = format!("(({} | ({ty}){set}) & ~({ty}){clear})", second());
                format!("{} {} {divisor}", operand(), self.dice.pick(&["/", "%"]))
            }
            10 => format!("{}({})", self.dice.pick(&["clz", "popcount", "abs", "~"]), operand()),
            11 => format!("rotate({}, {})", operand(), second()),
            12 => format!("bitselect({}, {}, {})", operand(), operand(), second()),
            _ => {
                let names = ["min", "max", "add_sat", "sub_sat", "mul_hi", "hadd", "rhadd", "abs_diff"];
                format!("{}({}, {})", self.dice.pick(&names), operand(), second())
            }
        };
        ty.cast(&text)
    }

    fn float_operation(&self, ty: Type, operand: &dyn Fn() -> String) -> String {
        let is_rounded = ty.scalar == Scalar::Double || self.has(Features::ESTIMATES);
        match self.dice.roll(..16) {
            0 => {
                format!("{}({})", self.dice.pick(&["fabs", "floor", "ceil", "trunc", "rint", "round", "-"]), operand())
            }
            // Of two zeros, either may be the lesser.
            1 if self.has(Features::ESTIMATES) && self.dice.one_in(2) => {
                let [a, b] = [0, 1].map(|_| format!("copysign(({ty})0, {})", ty.tamed(&operand())));
                format!("copysign(({ty})2, {}({a}, {b}))", self.dice.pick(&["fmin", "fmax"]))
            }
            1 => ty.tamed(&format!("{}({}, {})", self.dice.pick(&["fmin", "fmax"]), operand(), operand())),
            2 => format!("fma({}, {}, {})", operand(), operand(), operand()),
            3 => format!("copysign({}, {})", operand(), ty.tamed(&operand())),
            4 if is_rounded => format!("({} / {})", operand(), ty.tamed(&operand())),
            5 if is_rounded => format!("sqrt(fabs({}))", operand()),
            6..9 if self.has(Features::ESTIMATES) => {
                let exact = ["exp", "log", "sin", "cos", "rsqrt", "atan", "tanh", "cbrt"];
                let native = ["native_recip", "native_rsqrt", "native_exp", "native_log", "native_sin"];
                let name = self.dice.pick(if ty.scalar == Scalar::Float && self.dice.one_in(2) {
                    &native[..]
                } else {
                    &exact
                });
                ty.tamed(&format!("{name}(fmin(fabs({}), ({ty})50.0f))", ty.tamed(&operand())))
            }
            _ => format!("({} {} {})", operand(), self.dice.pick(&["+", "-", "*"]), operand()),
        }
    }
}
