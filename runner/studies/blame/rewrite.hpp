#pragma once

#include "studies/blame/listing.hpp"

namespace flagsweep {

/// The flags to compile with, so that a rewrite can reach either side on any line: it can split a fused
/// multiply-add, loosen a division or a root, and flush, but not undo those.
MathFlags starting_flags(const FlagPair& sides);

/// The PTX of a listing compiled with starting_flags, each operation as its line's flags would have it.
std::string mixed_ptx(const Listing& listing, const FlagPair& sides, const Mix& mix);

/// The sites at which the two sides' instructions differ.
Mix rewritable_sites(const Listing& listing, const FlagPair& sides);

}  // namespace flagsweep
