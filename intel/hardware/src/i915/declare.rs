//! The macros that declare the interface, and with it what the C header must say.

/// Declares structures: the name, the name in C, an ioctl's name, direction and number, and the fields.
///
/// A field whose name starts with `_` is padding that C leaves implicit.
macro_rules! arguments {
    ($(
        $(#[$meta:meta])*
        $name:ident: $c_name:ident $(, $request:ident = $direction:ident $number:literal)? {
            $($(#[$field_meta:meta])* $field:ident $(as $c_field:ident)?: $type:ty,)*
        }
    )*) => {
        $(
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name {
                $($(#[$field_meta])* pub $field: $type,)*
            }

            $(impl Ioctl for $name {
                const REQUEST: u64 = $direction | (size_of::<Self>() as u64) << 16 | (b'd' as u64) << 8 | $number;
            })?
        )*

        /// Expressions in C, each with the value that it must have.
        #[cfg(test)]
        pub(super) fn argument_claims() -> Vec<(String, u64)> {
            let mut claims = Vec::new();
            $(
                let c_type = concat!("struct ", stringify!($c_name));
                claims.push((format!("sizeof({c_type})"), size_of::<$name>() as u64));
                $(claims.push((concat!("DRM_IOCTL_", stringify!($request)).into(), $name::REQUEST));)?
                $(
                    let field = [$(stringify!($c_field),)? stringify!($field)][0];
                    if !field.starts_with('_') {
                        let offset = std::mem::offset_of!($name, $field);
                        claims.push((format!("offsetof({c_type}, {field})"), offset as u64));
                    }
                )*
            )*
            claims
        }
    };
}

/// Declares modules of constants: the module, their type, the prefix of their names in C, and their values.
macro_rules! constants {
    ($($(#[$meta:meta])* $module:ident: $type:ty = $prefix:ident { $($name:ident = $value:expr,)* })*) => {
        $(
            $(#[$meta])*
            pub mod $module {
                $(
                    #[doc = concat!("`", stringify!($prefix), stringify!($name), "`.")]
                    pub const $name: $type = $value;
                )*
            }
        )*

        /// Names in C, each with the value that it must have.
        #[cfg(test)]
        pub(super) fn constant_claims() -> Vec<(String, u64)> {
            vec![$($((concat!(stringify!($prefix), stringify!($name)).into(), $module::$name.into()),)*)*]
        }
    };
}
