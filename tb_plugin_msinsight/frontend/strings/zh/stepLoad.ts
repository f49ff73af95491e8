import type * as en from "../en/stepLoad";

export const stepLoad: typeof en.stepLoad = {
  title: "各 rank 的内存与计算量",
  rank: "Rank",
  allocated: "已分配峰值",
  reserved: "已预留峰值",
  flops: "计算量（GFLOP）",
  speed: "速度（GFLOP/s）",
  utilization: "利用率",
  links: (rank) => `Rank ${rank} 的链路`,
  link: "链路",
  group: "通信组",
  transport: "传输方式",
  traffic: "通信量",
  time: "传输时间",
  bandwidth: "带宽（GB/s）",
  linksHint: "整次采集的合计。链路两端按其在通信组内的序号编号。",
};
