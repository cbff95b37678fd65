// Adds up payments by account, as SQL's GROUP BY does. The sort brings each account's payments together, and the
// reduction sums them. Only the totals leave the device. In a Matrix Market file, entry (i, j) is a payment of i cents
// to account j.
#include <accy/accy.hpp>
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>

#include "command_line.hpp"
#include "testdata/matrix.hpp"
#include "testdata/random.hpp"

namespace {

using namespace accy::data;

struct Table {
  void add(std::uint64_t account, std::int64_t amount) {
    accounts.push_back(account);
    cents.push_back(amount);
  }
  bool operator==(const Table&) const = default;

  std::vector<std::uint64_t> accounts;
  std::vector<std::int64_t> cents;
};

// The accounts come out in ascending order.
Table totals_by_account(const accy::Bundle& bundle, const accy::Device& device, const Table& payments) {
  const accy::Kernel sort(bundle, device, "sort.radix_pairs", "dtype=u64,value_dtype=i64");
  const accy::Kernel sum_runs(bundle, device, "reduce.by_key", "key_dtype=u64,dtype=i64");
  const std::uint64_t count = payments.accounts.size();
  accy::Array accounts(device, payments.accounts);
  accy::Array cents(device, payments.cents);
  accy::Array<std::uint64_t> sorted_accounts(device, count), groups(device, 1);
  accy::Array<std::int64_t> sorted_cents(device, count);

  sort(sorted_accounts, sorted_cents, accounts, cents, static_cast<std::uint32_t>(count), /*key_bits=*/64u);
  // The sort is done with its inputs, so they can hold the totals.
  sum_runs(accounts, cents, groups, sorted_accounts, sorted_cents, count);

  const std::uint64_t size = groups.to_host()[0];
  Table totals{std::vector<std::uint64_t>(size), std::vector<std::int64_t>(size)};
  accy::check(
      accy_copy_to_host(device.get(), totals.accounts.data(), accounts.data(), size * sizeof(std::uint64_t), nullptr));
  accy::check(accy_copy_to_host(device.get(), totals.cents.data(), cents.data(), size * sizeof(std::int64_t), nullptr));
  return totals;
}

Table reference_totals(const Table& payments) {
  std::map<std::uint64_t, std::int64_t> sums;
  for (std::size_t i = 0; i < payments.accounts.size(); ++i) sums[payments.accounts[i]] += payments.cents[i];
  Table totals;
  for (const auto& [account, sum] : sums) totals.add(account, sum);
  return totals;
}

// Account numbers use all 64 bits, as hashes do.
std::uint64_t account_number(std::uint64_t customer) { return Random(customer).bits(); }

// A few customers are very busy, and most are not.
Table random_payments() {
  Random random(1);
  Table payments;
  for (int i = 0; i < 200000; ++i) {
    const std::uint64_t customers = std::uint64_t{1} << random.integer(0, 16);
    payments.add(account_number(random.bits() % customers), random.integer(-50000, 1000000));
  }
  return payments;
}

Table payments_in(const std::string& file) {
  Table payments;
  for (const MatrixEntry& entry : entries_of(read_matrix_market(file)))
    payments.add(account_number(entry.column), entry.row + 1);
  return payments;
}

void run(const CommandLine& line) {
  const Table payments = line.file.empty() ? random_payments() : payments_in(line.file);
  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  const Table totals = totals_by_account(bundle, device, payments);

  std::printf("%zu payments to %zu accounts, on %s\n", payments.accounts.size(), totals.accounts.size(),
              device.info().name);
  for (std::size_t i = 0; i < std::min<std::size_t>(totals.accounts.size(), 10); ++i) {
    std::printf("account %016" PRIx64 "  %12" PRId64 " cents\n", totals.accounts[i], totals.cents[i]);
  }
  if (line.check && totals != reference_totals(payments))
    throw std::runtime_error("the totals differ from the reference");
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, "PAYMENTS.mtx", {}, run); }
