//! The platform's entry points.

use cruller_runtime::{Error, Result};
use opencl_sys as cl;

use super::features::{self, PLATFORM_EXTENSIONS};
use crate::c::{Answer, OutList, Ref, Reply, handle};
use crate::platform::{PLATFORM, Platform};

pub fn ids(out: OutList<cl::cl_platform_id>) -> Result {
    out.ensure_useful()?;
    out.fill([handle(&PLATFORM)].into_iter());
    Ok(())
}

pub fn info(_: Option<Ref<Platform>>, name: u32, reply: Reply) -> Result {
    reply.send(match name {
        cl::CL_PLATFORM_PROFILE => Answer::text("FULL_PROFILE"),
        cl::CL_PLATFORM_VERSION => Answer::text(features::version_text()),
        cl::CL_PLATFORM_NUMERIC_VERSION => Answer::uint(features::numeric(features::VERSION)),
        cl::CL_PLATFORM_NAME | cl::CL_PLATFORM_VENDOR => Answer::text("Cruller"),
        cl::CL_PLATFORM_EXTENSIONS => Answer::text(PLATFORM_EXTENSIONS.join(" ")),
        cl::CL_PLATFORM_EXTENSIONS_WITH_VERSION => Answer::versioned(PLATFORM_EXTENSIONS.map(features::with_version)),
        cl::CL_PLATFORM_HOST_TIMER_RESOLUTION => Answer::ulong(1),
        cl::CL_PLATFORM_ICD_SUFFIX_KHR => Answer::text("CRULLER"),
        _ => return Err(Error::InvalidValue),
    })
}

/// The call is a hint, after which builds must still work.
pub fn unload_compiler() -> Result {
    cruller_runtime::compiler::stop_idle();
    Ok(())
}

pub fn unload_compiler_of(_: Ref<Platform>) -> Result {
    unload_compiler()
}
