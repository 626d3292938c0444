import { implement, type Router as ContractImplementation } from '@orpc/server';
import { contract } from '../../../contract/rpc.ts';

export type Router = ContractImplementation<typeof contract, object>;

export const rpc = implement(contract);
