//! With the software sampler, an image's handle points to its description, so a query is a load.

use std::mem::offset_of;

use cruller_program::cpu::Image;

use crate::{Function, Op, Type};

/// Leaves no image query.
pub fn lower_image_queries(function: &mut Function) {
    super::rewrite(function, |builder, inst| {
        let field = match builder[inst].op {
            Op::ImageOrder => offset_of!(Image, order),
            Op::ImageDataType => offset_of!(Image, data_type),
            Op::ImageWidth => offset_of!(Image, width),
            Op::ImageHeight => offset_of!(Image, height),
            Op::ImageDepth => offset_of!(Image, depth),
            _ => return None,
        };
        let address = builder.displace(builder[inst].operands[0], field as i64);
        let load = builder.load(address, Type::I32, 1, 4);
        Some(builder[load].results.clone())
    });
}
