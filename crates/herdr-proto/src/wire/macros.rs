//! The declarations that the rest of the crate is written in.
//!
//! A field takes one of three forms:
//!
//! | Form | When it is missing | It is written |
//! |---|---|---|
//! | `name: T` | an error, or `None` for an `Option` | unless it is `None` |
//! | `name: T = value` | `value` | always |
//! | `name: T as sparse` | empty or false | unless it is empty or false |

/// Implements serde's traits through `Wire`, and `JsonSchema` with the given body.
macro_rules! standard_traits {
    ($name:ident, |$generator:pat_param| $schema:expr) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&$crate::wire::Wire::encode(self), serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let value = serde::Deserialize::deserialize(input)?;
                $crate::wire::Wire::decode(value).map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema($generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $schema
            }
        }
    };
}

/// What each form of field does in each operation.
macro_rules! field {
    (default $(as sparse)?) => { Default::default() };
    (default = $default:expr) => { $default };

    (take $from:ident $field:ident) => {
        $crate::wire::take(&mut $from, stringify!($field), None)?
    };
    (take $from:ident $field:ident $($form:tt)+) => {
        $crate::wire::take(&mut $from, stringify!($field), Some(field!(default $($form)+)))?
    };

    (put $into:ident $field:ident as sparse) => {
        $crate::wire::put_sparse(&mut $into, stringify!($field), $field)
    };
    (put $into:ident $field:ident $(= $default:expr)?) => {
        $crate::wire::put(&mut $into, stringify!($field), $field)
    };

    (schema $into:ident $generator:ident $field:ident: $ty:ty) => {
        $into.field::<$ty>($generator, stringify!($field))
    };
    (schema $into:ident $generator:ident $field:ident: $ty:ty as sparse) => {
        $into.add(stringify!($field), $generator.subschema_for::<$ty>(), false)
    };
    (schema $into:ident $generator:ident $field:ident: $ty:ty = $default:expr) => {
        $into.defaulted(
            stringify!($field),
            $generator.subschema_for::<$ty>(),
            <$ty as $crate::wire::Wire>::encode(&$default),
        )
    };
}

/// Declares structs that keep unknown fields. Every field is public.
macro_rules! records {
    ($(
        $(#[$doc:meta])*
        pub struct $name:ident {$(
            $(#[$field_doc:meta])*
            $field:ident: $ty:ty $(as $mode:ident)? $(= $default:expr)?,
        )*}
    )*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
            /// Fields that this version does not know.
            pub extra: $crate::Extra,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: field!(default $(= $default)?),)* extra: $crate::Extra::new() }
            }
        }

        #[allow(unused_mut, reason = "some records have no fields")]
        impl $crate::wire::Wire for $name {
            fn decode(value: serde_json::Value) -> $crate::wire::Decoded<Self> {
                let mut extra = $crate::wire::object(value)?;
                Ok(Self { $($field: field!(take extra $field $(as $mode)? $(= $default)?),)* extra: $crate::wire::rest(extra) })
            }

            fn encode(&self) -> serde_json::Value {
                let Self { $($field,)* extra } = self;
                let mut object = $crate::Extra::new();
                $(field!(put object $field $(as $mode)?);)*
                $crate::wire::finish(object, extra)
            }
        }

        standard_traits!($name, |_generator| {
            #[allow(unused_mut, reason = "some records have no fields")]
            let mut object = $crate::wire::schema::Object::default();
            $(field!(schema object _generator $field: $ty $(as $mode)? $(= $default)?);)*
            object.finish()
        });
    )*};
}

/// Declares enums of objects that are told apart by one field, named after `by`.
macro_rules! tagged_enums {
    ($(
        $(#[$doc:meta])*
        pub enum $name:ident by $key:literal {$(
            $(#[$variant_doc:meta])*
            $tag:literal => $variant:ident {$(
                $(#[$field_doc:meta])*
                $field:ident: $ty:ty $(as $mode:ident)? $(= $default:expr)?,
            )*}
        )*}
    )*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "boxes would get in the way of patterns")]
        pub enum $name {
            $($(#[$variant_doc])* $variant {
                $($(#[$field_doc])* $field: $ty,)*
                /// Fields that this version does not know.
                extra: $crate::Extra,
            },)*
            /// A variant that this version does not know.
            Other {
                /// Its name.
                tag: String,
                /// All its fields.
                extra: $crate::Extra,
            },
        }

        impl $name {
            #[doc = concat!("The `", $key, "` field, which names the variant.")]
            pub fn tag(&self) -> &str {
                match self {
                    $(Self::$variant { .. } => $tag,)*
                    Self::Other { tag, .. } => tag,
                }
            }
        }

        /// A nameless `Other`, which no server accepts: there is no safe guess.
        impl Default for $name {
            fn default() -> Self {
                Self::Other { tag: String::new(), extra: $crate::Extra::new() }
            }
        }

        impl $crate::wire::Wire for $name {
            fn decode(value: serde_json::Value) -> $crate::wire::Decoded<Self> {
                let mut extra = $crate::wire::object(value)?;
                let tag: String = $crate::wire::take(&mut extra, $key, None)?;
                Ok(match tag.as_str() {
                    $($tag => Self::$variant {
                        $($field: field!(take extra $field $(as $mode)? $(= $default)?),)*
                        extra,
                    },)*
                    _ => Self::Other { tag, extra },
                })
            }

            fn encode(&self) -> serde_json::Value {
                let mut object = $crate::wire::tagged($key, self.tag());
                let extra = match self {
                    $(Self::$variant { $($field,)* extra } => {
                        $(field!(put object $field $(as $mode)?);)*
                        extra
                    })*
                    Self::Other { extra, .. } => extra,
                };
                $crate::wire::finish(object, extra)
            }
        }

        standard_traits!($name, |generator| $crate::wire::schema::one_of(&[$({
            #[allow(unused_mut, reason = "some variants have no fields")]
            let mut object = $crate::wire::schema::Object::default();
            $(field!(schema object generator $field: $ty $(as $mode)? $(= $default)?);)*
            $crate::wire::schema::variant($key, $tag, object.finish())
        }),*]));
    )*};
}

/// Declares enums whose variants differ only in shape. The first that fits is taken.
macro_rules! untagged_enums {
    ($(
        $(#[$doc:meta])*
        pub enum $name:ident {
            $(#[$first_doc:meta])* $first:ident($first_ty:ty),
            $($(#[$variant_doc:meta])* $variant:ident($ty:ty),)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[$first_doc])* $first($first_ty),
            $($(#[$variant_doc])* $variant($ty),)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self::$first(Default::default())
            }
        }

        impl $crate::wire::Wire for $name {
            fn decode(value: serde_json::Value) -> $crate::wire::Decoded<Self> {
                $crate::wire::Wire::decode(value.clone()).map(Self::$first)
                    $(.or_else(|_| $crate::wire::Wire::decode(value.clone()).map(Self::$variant)))*
                    .map_err(|_| $crate::wire::Mismatch::expected(concat!("a form of ", stringify!($name))))
            }

            fn encode(&self) -> serde_json::Value {
                match self {
                    Self::$first(value) => $crate::wire::Wire::encode(value),
                    $(Self::$variant(value) => $crate::wire::Wire::encode(value),)*
                }
            }
        }

        standard_traits!($name, |generator| $crate::wire::schema::any_of(&[
            generator.subschema_for::<$first_ty>(),
            $(generator.subschema_for::<$ty>(),)*
        ]));
    )*};
}

/// Declares enums of strings. The first variant is the default. The schema lists the values under
/// `enum`, or under the keyword given after `as`.
macro_rules! string_enums {
    ($(
        $(#[$doc:meta])*
        pub enum $name:ident $(as $keyword:literal)? {
            $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[doc = concat!("\n\nWritten `", $text, "`.")] $variant,)*
            /// A value that this version does not know.
            Other(String),
        }

        impl $name {
            /// Every value that this version knows, as written in JSON.
            pub const NAMES: &[&str] = &[$($text),*];

            /// The value as written in JSON.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Other(text) => text,
                }
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)*
                    _ => Self::Other(text.to_owned()),
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NAMES[0].into()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::wire::Wire for $name {
            fn decode(value: serde_json::Value) -> $crate::wire::Decoded<Self> {
                <String as $crate::wire::Wire>::decode(value).map(|text| text.as_str().into())
            }

            fn encode(&self) -> serde_json::Value {
                self.as_str().into()
            }
        }

        standard_traits!($name, |_| {
            $crate::wire::schema::strings([$($keyword,)? "enum"][0], Self::NAMES)
        });
    )*};
}
