// Finds the key that a claimed one names, where its value alone does not tell.
#pragma once

#include "core/check/compare/sameness.h"

namespace tablecheck::query {

// Says whether one of the `values` has two spellings among the `texts`. If so, each claimed text
// becomes that of the key which it names: the one that is spelt the same, or else the one with its
// value. One that could name several is refused.
absl::StatusOr<bool> NameTwins(const Equated& values, const Sameness& sameness, Equated& texts,
                               Job& job);

// Nobody can write all of a key like 100/3, and a binary float is never quite the key that it
// stands for. Such a claimed key becomes the one that it is close to, and is refused if there are
// several.
absl::Status NameInexactKeys(const Column& claimed, const Closeness& closeness, Equated& both,
                             Job& job);

// Whether that could change any key, if these were among more.
bool MayHaveInexactKeys(const Column& claimed, const Closeness& closeness, const Equated& both);

// Whether it has as many digits as a float that is printed in full.
bool MayBeFloat(const ClaimedNumber& number);

// Whether each of some texts is null or among the others.
absl::StatusOr<bool> AreAllAmong(const Vector& texts, const Vector& others, Job& job);

}  // namespace tablecheck::query
