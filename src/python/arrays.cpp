#include "python/arrays.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <sys/mman.h>

#include <bit>

#include "formats/npy.hpp"
#include "formats/npz.hpp"

namespace ludyn::python {
namespace {

using Int64Array = nb::ndarray<const std::int64_t, nb::c_contig, nb::device::cpu>;
using Texts = std::map<std::string, std::string>;

template <class View>
std::vector<std::size_t> get_shape(const View& view) {
  return {view.shape_ptr(), view.shape_ptr() + view.ndim()};
}

Array copy_typed_array(nb::handle array) {
  Int64Array integers;
  if (!nb::try_cast(array, integers, false)) return copy_array(nb::cast<Float64Array>(array));
  return {get_shape(integers), {integers.data(), integers.data() + integers.size()}, true};
}

/// Owns a NumPy array's buffer. It maps a spill file into memory, and converts integral values to
/// int64 in place.
class BufferOwner {
 public:
  explicit BufferOwner(Array array) : array_(std::move(array)), values_(array_.values) {
    if (array_.spill && array_.size() > 0) {
      void* mapped = mmap(nullptr, array_.size() * sizeof(double), PROT_READ | PROT_WRITE,
                          MAP_SHARED, array_.spill->descriptor(), 0);
      if (mapped == MAP_FAILED) throw std::bad_alloc();
      values_ = {static_cast<double*>(mapped), array_.size()};
    }
    if (!array_.integral) return;
    for (double& value : values_) value = std::bit_cast<double>(static_cast<std::int64_t>(value));
  }
  BufferOwner(const BufferOwner&) = delete;
  BufferOwner& operator=(const BufferOwner&) = delete;
  ~BufferOwner() {
    if (array_.spill && !values_.empty()) munmap(values_.data(), values_.size_bytes());
  }

  nb::object make_view(nb::handle owner) const {
    const auto type = array_.integral ? nb::dtype<std::int64_t>() : nb::dtype<double>();
    return nb::cast(nb::ndarray<nb::numpy>(values_.data(), array_.shape.size(), array_.shape.data(),
                                           owner, nullptr, type));
  }

 private:
  Array array_;
  std::span<double> values_;
};

nb::object to_numpy(Array array) {
  const auto* owner = new BufferOwner(std::move(array));
  return owner->make_view(nb::capsule(
      owner, [](void* pointer) noexcept { delete static_cast<BufferOwner*>(pointer); }));
}

}  // namespace

Array copy_array(const Float64Array& view) {
  return {get_shape(view), {view.data(), view.data() + view.size()}};
}

nb::tuple convert_to_python(Archive archive) {
  const nb::dict arrays, texts;
  for (auto& [name, array] : archive.arrays) arrays[decode_utf8(name)] = to_numpy(std::move(array));
  for (const auto& [name, text] : archive.texts) texts[decode_utf8(name)] = decode_utf8(text);
  return nb::make_tuple(arrays, texts);
}

Archive copy_archive(const nb::dict& arrays, const nb::dict& texts) {
  Archive archive{{}, nb::cast<Texts>(texts)};
  for (const auto [name, array] : arrays)
    archive.arrays[nb::cast<std::string>(name)] = copy_typed_array(array);
  return archive;
}

void save_archive(const nb::dict& arrays, const nb::dict& texts,
                  const std::filesystem::path& path) {
  std::vector<formats::NpzMember> members;
  for (const auto [key, array] : arrays) {
    auto& encode = members.emplace_back(formats::NpzMember{nb::cast<std::string>(key), {}}).encode;
    if (Float64Array view; nb::try_cast(array, view, false)) {
      encode = [view](const ByteSink& sink) {
        formats::encode_floats(get_shape(view), {view.data(), view.size()}, sink);
      };
    } else {
      encode = std::bind_front(formats::encode_array, copy_typed_array(array));
    }
  }
  for (const auto& [name, text] : nb::cast<Texts>(texts))
    members.push_back({name, std::bind_front(formats::encode_text, text)});
  const nb::gil_scoped_release released_gil;
  formats::write_npz_members(members, path);
}

nb::str decode_utf8(std::string_view bytes) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

}  // namespace ludyn::python
