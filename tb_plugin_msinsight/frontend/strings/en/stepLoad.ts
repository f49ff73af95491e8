export const stepLoad = {
  title: "Memory and arithmetic by rank",
  rank: "Rank",
  allocated: "Peak allocated",
  reserved: "Peak reserved",
  flops: "Work (GFLOP)",
  speed: "Speed (GFLOP/s)",
  utilization: "Utilization",
  links: (rank: number) => `Links of rank ${rank}`,
  link: "Link",
  group: "Group",
  transport: "Transport",
  traffic: "Traffic",
  time: "Transfer time",
  bandwidth: "Bandwidth (GB/s)",
  linksHint:
    "Totals of the whole capture. A link's ends are numbered within its communication group.",
};
