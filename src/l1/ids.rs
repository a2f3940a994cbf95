//! The ids of a program's items and locals.

use index_vec::define_index_type;

define_index_type! { pub struct ConstantId = u32; }
define_index_type! { pub struct ParamId = u32; }
define_index_type! { pub struct ActorId = u32; }
define_index_type! { pub struct FieldId = u32; }
define_index_type! { pub struct WindowId = u32; }
define_index_type! { pub struct RoutineId = u32; }
define_index_type! { pub struct LocalId = u32; }
define_index_type! { pub struct PipelineId = u32; }
define_index_type! { pub struct CoreId = u32; }
